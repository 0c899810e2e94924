import shutil

from fourfold.config.gates import Retention
from fourfold.store.reference import find_reference, pin
from fourfold.store.retention import apply_retention
from fourfold.store.workspace import open_workspace
from tests.store.stored_runs import store_runs


def left(out, runs):
    apply_retention(out, "orders", runs and Retention(runs=runs))
    return sorted(path.name for path in (out / "orders").iterdir() if path.is_dir())


def test_the_latest_runs_and_the_reference_stay(tmp_path):
    store_runs(tmp_path, "gate_failed", "passed", "passed", "passed", "data_refused")
    other = store_runs(tmp_path, "passed", "passed", "passed", "passed", name="other")
    assert len(left(tmp_path, None)) == 5
    assert left(tmp_path, 2) == ["102", "104", "105"]
    assert all(folder.exists() for folder in other)
    assert not any(path.is_dir() for path in (tmp_path / ".work").iterdir())


def test_a_run_that_was_overtaken_does_not_remove_itself(tmp_path):
    runs = store_runs(tmp_path, "passed", "passed", "passed")
    apply_retention(tmp_path, "orders", Retention(runs=1), keep="102")
    assert runs[1].exists()


def test_what_is_not_a_run_stays(tmp_path):
    runs = store_runs(tmp_path, "passed", "passed", "passed", "passed")
    shutil.copytree(runs[1], runs[1].with_name("102-keep"))
    (runs[2] / "result.json").write_text("{")
    (tmp_path / "orders" / "100 notes").mkdir()
    assert left(tmp_path, 1) == ["100 notes", "101", "102-keep", "103", "104"]


def test_a_former_reference_stays_while_a_run_uses_it(tmp_path):
    runs = store_runs(tmp_path, "passed", "passed", "passed")
    with open_workspace(tmp_path) as work:
        find_reference(tmp_path, "orders", work.scratch)
        pin(runs[2])
        assert left(tmp_path, 1) == ["101", "103"]
    assert left(tmp_path, 1) == ["103"]
