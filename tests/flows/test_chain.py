import json
import threading
from pathlib import Path

import polars as pl
import pytest
from sklearn import metrics

import fourfold
from fourfold.checks import gate
from fourfold.flows import chain, stages
from tests.runs import TWO_MODELS, customers, write_config


def evaluate(config, **options):
    return fourfold.evaluate(config, out=config.parent / "runs", **options)


def figures(result):
    return {
        (name, metric): estimate.value
        for name, model in result.models.items()
        for metric, estimate in model.metrics.items()
    }


def redone(result):
    return {name for name, stage in result.stages.items() if not stage.cached}


@pytest.fixture(scope="module")
def config(tmp_path_factory):
    return write_config(tmp_path_factory.mktemp("chain"), customers(), slices=["PLAN"])


@pytest.fixture(scope="module")
def first(config):
    return evaluate(config)


def test_the_figures_are_those_of_the_stored_predictions(first):
    for name, model in first.models.items():
        rows = pl.read_parquet(Path(first.run_dir, "predictions", f"{name}.parquet"))
        test = rows.filter(split="test")
        assert test["label"].to_list() == customers()["left"][test["row"] - 1].to_list()
        label, prediction = test["label"] == "yes", test["prediction"] == "yes"
        assert test.height == first.split.rows["test"]
        assert model.metrics["f1"].value == pytest.approx(metrics.f1_score(label, prediction))
        auc = metrics.roc_auc_score(label, test["score"])
        assert model.metrics["roc_auc"].value == pytest.approx(auc)


def test_the_error_tables_hold_the_wrong_validation_rows(first):
    rows = pl.read_parquet(Path(first.run_dir, "predictions/linear.parquet"))
    for stem, label in (("false_positives", "no"), ("false_negatives", "yes")):
        wrong = rows.filter(pl.col("prediction") != label, split="validation", label=label)
        table = pl.read_csv(Path(first.run_dir, "errors/linear", f"{stem}.csv"))
        assert sorted(table["row"]) == sorted(wrong["row"])


def test_the_run_folder_is_whole_and_opens(first):
    folder = Path(first.run_dir)
    assert {"report.html", "config.yaml", "metrics.parquet", "experiments.md"} <= {
        path.name for path in folder.iterdir()
    }
    stored = json.loads((folder / "result.json").read_bytes(), parse_constant=pytest.fail)
    assert (stored["format"], stored["status"], stored["baseline"]) == (1, "passed", "linear")
    assert fourfold.load(folder) == first
    assert "plan=pro" in pl.read_parquet(folder / "metrics.parquet")["slice"]


def test_a_rerun_reuses_every_stage(config, first):
    # The first run has become the reference, which the second has yet to meet.
    assert redone(evaluate(config)) == {"validate/reference", "gate"}
    again = evaluate(config)
    assert redone(again) == set()
    assert figures(again) == figures(first)


def test_only_the_changed_model_is_trained_again(config, first):
    changed = evaluate(config, settings={"models.tree.params.max_depth": 2})
    assert {name for name in redone(changed) if name.startswith("train")} == {"train/tree"}


def test_a_new_threshold_trains_nothing(config, first):
    changed = evaluate(config, settings={"threshold": 0.2})
    assert not {name for name in redone(changed) if name.startswith("train")}
    assert changed.models["linear"].counts.tp > first.models["linear"].counts.tp


def test_the_stored_config_repeats_the_run(first, tmp_path):
    again = fourfold.evaluate(stored := Path(first.run_dir, "config.yaml"), out=tmp_path)
    assert figures(again) == figures(first)
    lower = fourfold.evaluate(stored, settings={"threshold": 0.2}, out=tmp_path)
    assert {model.threshold for model in lower.models.values()} == {0.2}


def test_the_order_of_rows_and_columns_changes_nothing(first, tmp_path):
    shuffled = customers().sample(fraction=1, shuffle=True, seed=1)[:, ::-1]
    assert figures(evaluate(write_config(tmp_path, shuffled))) == pytest.approx(figures(first))


def test_changed_data_is_never_served_from_the_cache(tmp_path):
    models = {"linear": TWO_MODELS["linear"]}
    before = evaluate(write_config(tmp_path, customers(300), models=models))
    after = evaluate(write_config(tmp_path, customers(300, seed=1), models=models))
    assert redone(after) == set(after.stages)
    assert figures(after) != figures(before)


def test_refused_data_is_stored_and_nothing_is_trained(tmp_path):
    frame = customers(300).with_columns(left=pl.when(pl.int_range(300) != 4).then("left"))
    with pytest.raises(fourfold.DataError, match="line 6") as caught:
        evaluate(write_config(tmp_path, frame))
    result = fourfold.load(caught.value.run_dir)
    assert result.status == "data_refused"
    assert not [name for name in result.stages if name.startswith("train")]
    assert pl.read_csv(Path(result.run_dir, "failing_rows.csv"))["row"].to_list() == [5]


SUPPLIED = pl.DataFrame({"y": [0, 1] * 20, "p": [0.2, 0.7] * 20, "id": [*range(39), 0]})


def test_sound_supplied_scores_are_measured_while_the_gate_is_at_work(tmp_path, monkeypatch):
    measured, validate, evaluate_models = threading.Event(), gate.validate, chain.evaluate_models
    monkeypatch.setattr(chain, "has_helper", lambda: True)
    monkeypatch.setattr(stages, "cpu_count", lambda: 2)
    monkeypatch.setattr(gate, "validate", lambda *given: measured.wait(60) and validate(*given))
    monkeypatch.setattr(
        chain, "evaluate_models", lambda *a: (evaluate_models(*a), measured.set())[0]
    )
    result = fourfold.evaluate(SUPPLIED, target="y", score="p", out=tmp_path)
    assert (result.checks[0].code, result.checks[0].outcome) == ("no-rows", "pass")


@pytest.mark.parametrize("forecast", [gate.will_pass, lambda *_: True])
def test_the_gate_has_the_last_word(tmp_path, monkeypatch, forecast):
    monkeypatch.setattr(chain, "has_helper", lambda: True)
    monkeypatch.setattr(chain, "will_pass", forecast)
    with pytest.raises(fourfold.DataError, match="not unique") as caught:
        fourfold.evaluate(SUPPLIED, target="y", score="p", settings={"data.id": "id"}, out=tmp_path)
    result = fourfold.load(caught.value.run_dir)
    assert (result.status, result.models) == ("data_refused", {})
    assert ("split" in result.stages) == (forecast is not gate.will_pass)


def test_a_leak_that_only_a_hypothesis_adds_is_refused(tmp_path):
    frame = customers(600).with_columns(closed=pl.col("left") == "yes")
    hypotheses = {"more": {"change": {"add": ["closed"]}}}
    with pytest.raises(fourfold.DataError, match="closed"):
        evaluate(write_config(tmp_path, frame, {"drop": "closed"}, hypotheses=hypotheses))
