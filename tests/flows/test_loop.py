import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import fourfold
from fourfold.experiments import search
from fourfold.flows.launch import Request, run_direct
from tests.runs import command, customers, write_config

UNPRUNED = {"tree": {"kind": "decision_tree", "params": {"min_samples_leaf": 1}}}
BUDGET = 6


def loop(config, budget=BUDGET):
    return run_direct(Request(config, config.parent / "runs", budget=budget))


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return write_config(tmp_path_factory.mktemp("loop"), customers(), models=UNPRUNED)


@pytest.fixture(scope="module")
def result(config):
    return loop(config)


def test_the_loop_improves_an_unpruned_tree_and_its_config_repeats_that(config, result):
    adopted = result.hypotheses[result.loop.adopted]
    assert adopted.verdict == "supported" and not adopted.exploratory
    assert adopted.difference.value > 0.05
    assert len(result.screened) <= BUDGET
    assert json.loads(config.read_text())["models"] == UNPRUNED
    rerun = fourfold.evaluate(Path(result.run_dir, result.loop.config), out=config.parent / "runs")
    improved = rerun.models[result.loop.improved_model]
    assert rerun.best == result.loop.improved_model
    assert improved.metrics["roc_auc"].value == (adopted.experiment_fits or [adopted.experiment])[0]
    screened = next(one for one in result.screened if one.name == result.loop.adopted)
    assert improved.validation["roc_auc"].value == screened.validation
    assert {one.model for one in result.proposals} <= {result.loop.improved_model}


def test_scrambling_the_test_labels_changes_nothing_that_the_loop_tries(result, tmp_path):
    scored = pl.read_parquet(Path(result.run_dir, "predictions/tree.parquet"))
    test = scored.filter(split="test")["row"].to_numpy() - 1
    labels = customers()["left"].to_numpy()
    labels[test] = np.random.default_rng(0).permutation(labels[test])
    frame = customers().with_columns(left=pl.Series(labels, dtype=pl.String))
    scrambled = loop(write_config(tmp_path, frame, models=UNPRUNED, errors={"rows": "test"}))
    assert scrambled.screened == result.screened
    assert scrambled.loop.finalists == result.loop.finalists
    assert scrambled.models["tree"].metrics["roc_auc"].value == pytest.approx(0.5, abs=0.06)
    assert scrambled.loop.adopted is None
    assert not Path(scrambled.run_dir, search.IMPROVED).exists()


def test_an_interrupted_loop_resumes(result, tmp_path, monkeypatch):
    config = write_config(tmp_path, customers(), models=UNPRUNED)
    next_round = search.next_round

    def stop_after_one_round(state, *others):
        if state.attempts:
            raise KeyboardInterrupt
        return next_round(state, *others)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(search, "next_round", stop_after_one_round)
        loop(config)
    assert not (tmp_path / "runs/churn").exists()
    resumed = loop(config)
    assert (resumed.screened, resumed.hypotheses) == (result.screened, result.hypotheses)
    for one in resumed.screened:
        assert resumed.stages[f"screen-train/{one.name}"].cached == (not one.after)


def test_under_cross_validation_the_findings_are_exploratory(tmp_path, capsys):
    hypotheses = {"lower": {"change": {"threshold": 0.3}, "metric": "recall"}}
    config = write_config(tmp_path, customers(600), models=UNPRUNED, hypotheses=hypotheses)
    options = ("--budget", 1, "--direct", "--json", "--out", tmp_path / "runs")
    status, out, _ = command(capsys, "loop", config, *options)
    found = json.loads(out)
    assert (status, len(found["screened"]), found["loop"]["stopped"]) == (0, 1, "budget")
    declared, finalist = found["hypotheses"].values()
    assert finalist["exploratory"] and not declared["exploratory"]
    first = min(declared, finalist, key=lambda one: one["p_value"])
    assert first["adjusted_p_value"] == pytest.approx(2 * first["p_value"])
    assert "exploratory" in Path(found["run_dir"], "experiments.md").read_text(encoding="utf-8")


def test_with_nothing_to_try_the_loop_stops(tmp_path):
    models = {"live": {"kind": "supplied", "score": "spend"}}
    result = loop(write_config(tmp_path, customers(300), models=models))
    assert (result.screened, result.hypotheses) == ((), {})
    assert result.loop.stopped == "nothing_promising"
