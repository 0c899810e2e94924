import pytest

from fourfold.faults import ConfigError
from fourfold.store.lookup import find_run
from tests.store.stored_runs import store_runs


@pytest.fixture
def out(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    store_runs(tmp_path / "runs", "gate_failed", "passed", "passed")
    store_runs(tmp_path / "runs", "gate_failed", name="wine", first=21)
    (tmp_path / "c.yaml").write_text("name: orders\ndata: {path: gone.csv, target: y}")
    (tmp_path / "wine.csv").write_text("y\n1")
    return tmp_path / "runs"


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("runs/orders/101", "101"),
        ("runs/orders/101/result.json", "101"),
        ("runs/orders", "103"),
        ("102", "102"),
        ("12", "121"),
        ("latest", "121"),
        ("orders", "103"),
        ("c.yaml", "103"),
        ("wine.csv", "121"),
        ("orders/reference", "102"),
        ("c.yaml/reference", "102"),
    ],
)
def test_each_way_to_name_a_run(out, word, meant):
    assert find_run(word, out).name == meant


@pytest.mark.parametrize(
    ("word", "says"),
    [
        ("10", "3 runs begin"),
        ("ordres", 'Did you mean "orders"'),
        ("", "no run"),
        ("reference", "orders/reference"),
        ("wine/reference", "no run has passed"),
        ("gone/101", "is no run"),
    ],
)
def test_a_word_that_means_no_one_run_is_refused(out, word, says):
    with pytest.raises(ConfigError, match=says):
        find_run(word, out)


def test_an_empty_store_says_so(tmp_path):
    with pytest.raises(ConfigError, match="no runs in"):
        find_run("latest", tmp_path / "none")
