"""Whole runs against a reference, with a trained model."""

import shutil
from pathlib import Path

import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from fourfold.store.reference import find_reference, pin
from tests.gates.nightly import NO_WORSE, Nightly, check, orders, shuffled

FIRST, BATCH = orders(6000), orders(1500, seed=1, first_id=6000)
GROWN = pl.concat([BATCH, FIRST])


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    nightly = Nightly(tmp_path_factory.mktemp("first"))
    return nightly, nightly.run(FIRST)


@pytest.fixture
def nightly(first, tmp_path):
    return first[0].copy_to(tmp_path)


def predictions(result, model="linear"):
    path = Path(result.run_dir) / "predictions" / f"{model}.parquet"
    return pl.read_parquet(path).filter(split="test")


def test_the_first_run_passes_and_has_nothing_to_compare_with(first):
    result = first[1]
    assert (result.status, result.reference, result.change) == ("passed", None, None)
    assert "no reference yet" in result.gates[0].message
    assert check(result, "drift").outcome == check(result, "feature-collapsed").outcome == "skip"


def test_a_healthy_night_passes_and_scores_the_old_model_on_every_test_row(first, nightly):
    result = nightly.run(GROWN)
    assert [gate.outcome for gate in result.gates] == ["pass"]
    assert result.reference.run_id == first[1].run_id
    assert result.change.paired_rows == result.split.rows["test"]
    today = predictions(result)
    expected = roc_auc_score(today["label"] == "yes", today["score"])
    assert result.change.paired.b == pytest.approx(expected)
    assert result.change.outcome.a == first[1].models["linear"].metrics["roc_auc"].value
    assert check(result, "drift").outcome == check(result, "feature-collapsed").outcome == "pass"
    assert (result.causes, result.change.outcome_on_shared) == ((), None)


def test_a_collapsed_feature_stops_the_run_before_training(nightly):
    result = nightly.run(GROWN.with_columns(key=0.0, noise=pl.lit(None, pl.Float64)))
    assert result.status == "data_refused"
    assert '"key" is now constant' in result.reason
    assert '"noise" is now empty' in result.reason
    assert not any(stage.startswith("train") for stage in result.stages)


def test_a_collapsed_feature_that_nothing_relied_on_only_warns(nightly):
    result = nightly.run(GROWN.with_columns(noise=1.0))
    assert (result.status, check(result, "feature-collapsed").outcome) == ("passed", "warn")


def test_an_allowed_collapse_fails_on_the_outcome_though_the_model_is_no_worse(nightly):
    result = nightly.run(GROWN.with_columns(key=0.0), {"checks.allow": ["feature-collapsed"]})
    assert result.status == "gate_failed"
    assert "The outcome is worse" in result.reason
    assert "The model holds" in result.reason
    assert result.causes[0].startswith('"key" moved')
    assert "its only value now is 0" in result.reason


def test_shuffled_labels_are_named(nightly):
    result = nightly.run(shuffled(GROWN, "late", 0.2))
    assert result.status == "gate_failed"
    assert result.causes[0].startswith("The labels changed")


@pytest.mark.parametrize("share", [0.3, 1.0])
def test_shuffled_labels_of_rows_never_seen_before_are_named_too(nightly, share):
    fresh = orders(6000, seed=2, first_id=9000).with_columns(pl.col("noise") + 1)
    result = nightly.run(shuffled(fresh, "late", share))
    assert result.status == "gate_failed"
    assert "labels no longer follow the inputs" in result.causes[0]


def test_a_feature_joined_to_the_wrong_rows_is_named(nightly):
    result = nightly.run(shuffled(GROWN, "key"))
    assert result.causes[0].startswith('"key" no longer helps')


def test_old_rows_whose_inputs_broke_show_a_fall_too_small_for_the_overall_figures(nightly):
    change = nightly.run(shuffled(GROWN, "key", 0.06)).change
    assert (
        change.outcome.difference.high > -change.margin > change.outcome_on_shared.difference.high
    )
    assert change.verdict == "worse"


def test_a_worse_model_fails_even_where_only_the_pairing_can_tell(nightly):
    rules = [NO_WORSE | {"margin": margin} for margin in (0, 0.012, 0.1)]
    result = nightly.run(FIRST, {"models.linear.drop": ["minor"], "gates": rules})
    assert [gate.outcome for gate in result.gates] == ["fail", "warn", "pass"]
    assert "The outcome may be worse" in result.gates[0].message
    assert "The model is worse" in result.gates[0].message
    assert "The settings of linear changed: drop" in result.reason


def test_a_change_is_recorded_with_no_gate(nightly):
    result = nightly.run(shuffled(FIRST, "late", 0.5), {"gates": []})
    assert (result.status, result.change.verdict) == ("passed", "worse")


def test_another_seed_pairs_only_rows_that_the_reference_never_fitted(first, nightly):
    result = nightly.run(GROWN, {"split.seed": 5})
    allowed = {*predictions(first[1])["order"], *BATCH["order"]}
    assert result.change.paired_rows == len(allowed.intersection(predictions(result)["order"]))


def test_ids_dealt_out_anew_do_not_let_training_rows_in(first, nightly):
    result = nightly.run(FIRST.with_columns(pl.col("order").reverse()))
    both = set(predictions(first[1])["row"]) & set(predictions(result)["row"])
    assert result.change.paired_rows == len(both)
    assert result.status == "passed"


@pytest.mark.parametrize(
    ("settings", "why"),
    [
        ({"data.positive": "no"}, 'the positive label was "yes"'),
        ({"metric": "f1"}, "the deciding metric was roc_auc"),
        ({"data.id": None}, "the columns that decide each row's side"),
        ({"models": {"b": {"kind": "linear"}}, "gates": [NO_WORSE | {"model": "b"}]}, 'model "b"'),
    ],
)
def test_other_runs_are_not_comparable(nightly, settings, why):
    gate = nightly.run(FIRST.head(2500), settings).gates[0]
    assert gate.outcome == "warn"
    assert "not comparable" in gate.message
    assert why in gate.message


def test_a_failed_run_moves_the_bar_only_once_it_is_accepted(first, nightly):
    worse = shuffled(FIRST, "late", 0.5)
    failed = nightly.run(worse)
    assert find_reference(nightly.out, "orders").run_id == first[1].run_id
    pin(Path(failed.run_dir))
    again = nightly.run(worse)
    assert (failed.status, again.status, again.reference.pinned) == ("gate_failed", "passed", True)
    assert again.change.paired.difference.value == 0


@pytest.mark.parametrize("lost", ["models", "predictions"])
def test_the_outcome_is_still_tested_when_the_reference_has_lost_files(first, nightly, lost):
    shutil.rmtree(nightly.out / "orders" / first[1].run_id / lost)
    result = nightly.run(shuffled(GROWN, "late", 0.5))
    assert result.status == "gate_failed"
    assert "missing" in result.change.note


def test_the_stored_files_hold_no_text_of_the_rows(first):
    folder = Path(first[1].run_dir)
    assert "north" not in (folder / "profile.json").read_text()
    assert pl.String not in pl.read_parquet_schema(folder / "rows.parquet").values()
