"""A format-1 run, less its report. Never write it anew: every later release must open it."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import fourfold
from tests.runs import command


@pytest.fixture
def run(tmp_path):
    shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "runs")
    return next((tmp_path / "runs" / "churn").iterdir())


def test_it_loads_with_the_figures_that_were_written(run):
    written, result = json.loads((run / "result.json").read_text()), fourfold.load(run)
    assert written["format"] == 1 and result.status == "passed"
    for name, model in written["models"].items():
        assert vars(result.models[name].counts) == model["counts"]
        assert vars(result.models[name].metrics["roc_auc"]) == model["metrics"]["roc_auc"]
    assert result.hypotheses["lower"].verdict == written["hypotheses"]["lower"]["verdict"]


def test_the_commands_show_it_and_predict_as_it_did(run, capsys, tmp_path):
    out = run.parents[1]
    for arguments in (["history", "churn"], ["show", run], ["compare", run, run]):
        status, said, _ = command(capsys, *arguments, "--out", out)
        assert status == 0 and run.name in said
    to = tmp_path / "scored.parquet"
    assert command(capsys, "predict", run, out / "table.csv", "--model=linear", "--to", to)[0] == 0
    before = pl.read_parquet(run / "predictions" / "linear.parquet")
    now = pl.read_parquet(to)["score"].gather(before["row"] - 1)
    assert now.to_list() == pytest.approx(before["score"].to_list())


def test_its_config_runs_again_with_it_as_the_reference(run):
    result = fourfold.evaluate(run / "config.yaml", out=run.parents[1])
    assert (result.reference.run_id, result.reference.not_comparable) == (run.name, None)
    assert [gate.outcome for gate in result.gates] == ["pass"]
