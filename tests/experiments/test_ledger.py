import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import fourfold
from fourfold.experiments import ledger
from fourfold.store.runs import read_result
from tests.runs import ROOT, command

TEN_ROWS = ROOT / "configs/ten-rows.yaml"


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    out = tmp_path_factory.mktemp("ledger")
    other = {"hypotheses.higher": {"change": {"threshold": 0.7}, "metric": "precision"}}
    halved = {"name": "halved", "split.test": 0.5, "split.validation": 0.49}
    for settings in ({}, other, {"name": "again"}, halved):
        fourfold.evaluate(TEN_ROWS, settings=settings, out=out)
    return out


@pytest.fixture
def out(store, tmp_path):
    return shutil.copytree(store, tmp_path / "runs")


def uses(out):
    return [(c.runs, c.verdicts, c.different) for c in ledger.consultations(ledger.entries(out))]


def test_uses_are_counted_by_test_set_whatever_the_config(out):
    assert uses(out) == [(3, 4, 2), (1, 1, 1)]


def test_the_ledger_outlives_its_runs(out):
    before = ledger.entries(out)
    for name in ("ten-rows", "again", "halved", ".cache"):
        shutil.rmtree(out / name)
    assert ledger.entries(out) == before
    assert before[0].hypotheses["lower-threshold"].verdict == "inconclusive"


def test_an_entry_lost_to_a_kill_or_damaged_comes_back_from_its_run(out):
    before = ledger.entries(out)
    lost, damaged, *_ = sorted((out / ledger.FOLDER).iterdir())
    lost.rename(lost.with_suffix(".draft"))
    damaged.write_text("{")
    assert ledger.entries(out) == before
    ledger.record(out, read_result(out / "again" / before[2].run_id))
    shutil.rmtree(out / "ten-rows")
    assert ledger.entries(out) == before


def test_runs_at_once_lose_no_entry(out):
    result = read_result(next((out / "halved").glob("2*")))
    runs = [replace(result, run_id=f"3000-{number}") for number in range(16)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda run: ledger.record(out, run), runs * 2))
    assert uses(out)[1] == (17, 17, 1)


def test_the_command(out, capsys):
    status, text, _ = command(capsys, "ledger", "--out", out)
    assert status == 0 and "ten-rows: higher" in text and "consulted" in text
    listed = json.loads(command(capsys, "ledger", "again", "--out", out, "--json")[1])
    assert (len(listed["runs"]), listed["test_sets"][0]["runs"]) == (1, 3)
    status, _, error = command(capsys, "ledger", "agian", "--out", out)
    assert status == 2 and 'Did you mean "again"' in error
    assert "No run" in command(capsys, "ledger", "--out", out / "absent")[1]
