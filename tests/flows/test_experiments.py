import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import fourfold
from fourfold.config.yaml_text import parse
from fourfold.faults import ConfigError
from tests.runs import ROOT, TWO_MODELS, customers, write_config

HYPOTHESES = {
    "lower": {"model": "tree", "change": {"threshold": 0.3}, "metric": "recall"},
    "stump": {"model": "tree", "change": {"params.max_depth": 1}},
    "reseed": {"model": "tree", "change": {"seed": 1}},
    "blind": {"model": "linear", "change": {"drop": "months"}},
}


def evaluate(config, **settings):
    return fourfold.evaluate(config, settings=settings, out=config.parent / "runs")


def exported(result, name, kind):
    return pl.read_csv(
        Path(result.run_dir, getattr(result.hypotheses[name].changed_rows, kind).file)
    )


def predictions(result, model, split):
    path = Path(result.run_dir, "predictions", f"{model}.parquet")
    return pl.read_parquet(path).filter(split=split)


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return write_config(tmp_path_factory.mktemp("experiments"), customers(), hypotheses=HYPOTHESES)


@pytest.fixture(scope="module")
def result(config):
    return evaluate(config)


def test_the_ten_row_example(tmp_path):
    result = fourfold.evaluate(ROOT / "configs/ten-rows.yaml", out=tmp_path)
    reads = (
        "recall 0.8 → 1.0, false positives 1 → 3, as predicted, but inconclusive on five positives"
    )
    assert result.hypotheses["lower-threshold"].summary == reads
    assert reads in Path(result.run_dir, "experiments.md").read_text(encoding="utf-8")
    assert exported(result, "lower-threshold", "fixed")["row"].to_list() == [7]
    assert exported(result, "lower-threshold", "broken")["row"].to_list() == [3, 6]


def test_every_hypothesis_is_written_up_whether_it_held_or_not(result):
    text = Path(result.run_dir, "experiments.md").read_text(encoding="utf-8")
    verdicts = dict(re.findall(r"^## (\w+): (\w+)$", text, re.MULTILINE))
    assert verdicts == {name: one.verdict for name, one in result.hypotheses.items()}
    assert verdicts.pop("reseed") != "supported"
    assert verdicts == {"lower": "supported", "stump": "refuted", "blind": "refuted"}
    for label in ("Baseline", "Hypothesis", "Changed factor", "Result", "Error analysis"):
        assert text.count(f"**{label}:**") == len(HYPOTHESES)


def test_verdicts_come_from_test_rows_and_exported_rows_from_validation_rows(result):
    test, lower = predictions(result, "tree", "test"), result.hypotheses["lower"]
    assert lower.baseline == result.models["tree"].metrics["recall"].value
    expected = metrics.recall_score(test["label"] == "yes", test["score"] >= 0.3)
    assert lower.experiment == pytest.approx(expected)
    moved = predictions(result, "tree", "validation").filter(
        pl.col("score").is_between(0.3, 0.5, closed="left")
    )
    for kind, label in (("fixed", "yes"), ("broken", "no")):
        rows = exported(result, "lower", kind)
        assert rows["row"].to_list() == moved.filter(label=label)["row"].to_list() != []
        assert rows["months"].to_list() == customers()["months"][rows["row"] - 1].to_list()
        assert sum(getattr(lower.changed_rows, kind).categories.values()) == rows.height


def test_test_rows_are_exported_only_on_request(config):
    result = evaluate(config, **{"errors.rows": "test"})
    lower = result.hypotheses["lower"]
    assert exported(result, "lower", "fixed").height == lower.counts.tp - lower.baseline_counts.tp


def test_only_what_a_seed_can_change_is_refitted_and_only_once(result):
    fitted = [name for name in result.stages if re.match(r"refit|experiment-(train|refit)", name)]
    assert {name.split("/")[1] for name in fitted} == {"tree", "stump", "reseed", "blind"}
    assert len(fitted) == 4 + 5 + 5 + 1
    stump = result.hypotheses["stump"]
    assert stump.baseline_fits[0] == result.models["tree"].metrics["roc_auc"].value
    assert stump.baseline_fits == result.hypotheses["reseed"].baseline_fits


def test_a_rerun_reuses_every_stage(config, result):
    again = evaluate(config)
    assert again.hypotheses == result.hypotheses and again.proposals == result.proposals
    assert {name for name, stage in again.stages.items() if not stage.cached} <= {
        "gate",
        "validate/reference",
    }


def test_two_factors_are_refused_before_any_training(tmp_path):
    both = {"both": {"model": "tree", "change": {"threshold": 0.3, "params.max_depth": 3}}}
    with pytest.raises(ConfigError, match=r"both.*threshold and params\.max_depth"):
        evaluate(write_config(tmp_path, customers(), hypotheses=both))
    assert not list((tmp_path / "runs/.cache").glob("train-*"))


def test_proposals_run_when_pasted_and_a_refuted_one_never_returns_on_that_data(tmp_path):
    models = {"linear": TWO_MODELS["linear"]}
    config = write_config(tmp_path, customers(12_000), models=models)
    first = evaluate(config)
    text = Path(first.run_dir, "experiments.md").read_text(encoding="utf-8")
    pasted = parse(re.search(r"```yaml\n(.*)```", text, re.DOTALL)[1], "pasted").value
    tested = evaluate(config, **pasted).hypotheses
    assert list(tested) == [one.name for one in first.proposals]
    refuted = [one.changes[0] for one in tested.values() if one.verdict == "refuted"]
    assert {"kind": "xgboost"} in refuted
    assert not [one for one in evaluate(config, name="other").proposals if one.change in refuted]
    write_config(tmp_path, customers(12_000, seed=1), models=models)
    assert {"kind": "xgboost"} in [one.change for one in evaluate(config).proposals]


def test_a_regression_under_cross_validation(tmp_path):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 400))
    frame = pl.DataFrame({"a": a, "b": b, "left": 3 * a * b + a + noise})
    hypotheses = {"product": {"change": {"derive": {"ab": "a * b"}}, "guard": {"mae": 0}}}
    models = {"linear": TWO_MODELS["linear"]}
    result = evaluate(write_config(tmp_path, frame, models=models, hypotheses=hypotheses))
    found, tolerance = result.hypotheses["product"], result.models["linear"].errors.tolerance
    assert (result.split.mode, found.verdict, found.changed_rows.split) == (
        "cv",
        "supported",
        "all",
    )
    assert found.experiment == pytest.approx(1.0, abs=0.1)
    fixed = exported(result, "product", "fixed")
    assert fixed.height > 30
    assert ((fixed["baseline_prediction"] - fixed["label"]).abs() > tolerance).all()
    assert ((fixed["prediction"] - fixed["label"]).abs() <= tolerance).all()


def test_another_supplied_score(tmp_path):
    signal, noise = np.random.default_rng(0).normal(size=(2, 600))
    frame = pl.DataFrame({"left": signal > 0, "old": signal + 2 * noise, "new": signal + noise})
    models = {"live": {"kind": "supplied", "score": "old"}}
    hypotheses = {"new": {"change": {"score": "new"}}}
    found = evaluate(write_config(tmp_path, frame, models=models, hypotheses=hypotheses))
    expected = metrics.roc_auc_score(frame["left"], frame["new"])
    assert found.hypotheses["new"].experiment == pytest.approx(expected)
    assert found.hypotheses["new"].verdict == "supported"


def test_recall_that_comes_of_missing_the_floor_is_not_supported(tmp_path):
    keys = {"metric": "recall", "threshold": {"precision_at_least": 0.8}}
    hypotheses = {"blind": {"model": "linear", "change": {"kind": "dummy"}}}
    result = evaluate(write_config(tmp_path, customers(), hypotheses=hypotheses, **keys))
    found = result.hypotheses["blind"]
    assert (found.experiment, found.verdict) == (1.0, "inconclusive")
    assert "floor" in found.reason
