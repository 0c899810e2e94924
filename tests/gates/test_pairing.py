"""Which rows are paired under each kind of split, and with supplied predictions."""

import json
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from fourfold.gates import keys
from fourfold.gates.profile import PROFILE
from fourfold.gates.two_runs import compare_runs
from tests.gates.nightly import NO_WORSE, SUPPLIED, Nightly, orders, scored_orders, shuffled


def judged(result, frame, model="linear"):
    lines = pl.read_parquet(Path(result.run_dir) / "predictions" / f"{model}.parquet")
    return frame[lines.filter(pl.col("split") != "validation")["row"] - 1]


def auc(frame):
    return roc_auc_score(frame["late"] == "yes", frame["p"])


@pytest.mark.parametrize("name", ["order", None])
def test_supplied_scores_are_paired_by_key_when_rows_move(tmp_path, name):
    nightly, old = Nightly(tmp_path, {"models": SUPPLIED, "data.id": name}), scored_orders(2000)
    nightly.run(old)
    new = old.with_columns(p=1 / (1 + (-pl.col("key") + pl.col("minor")).exp()))
    result = nightly.run(pl.concat([scored_orders(300, 1, 2000), new.reverse()]))
    paired = result.change.paired
    assert result.change.paired_rows == 2000
    assert (paired.a, paired.b) == pytest.approx((auc(old), auc(new)))
    assert result.status == "gate_failed"
    assert "The predictions changed" in result.reason


def test_rows_that_nothing_names_are_never_paired_by_position(tmp_path):
    nightly = Nightly(tmp_path, {"models": SUPPLIED, "data.id": None})
    table = scored_orders(500).select("late", "p")
    nightly.run(table)
    assert nightly.run(table).change.paired_rows == 500
    moved = nightly.run(table.reverse())
    assert (moved.status, moved.change.paired) == ("passed", None)
    assert "data.id" in moved.gates[0].message


def test_a_large_table_keeps_the_same_sample_of_keys_each_night(tmp_path, monkeypatch):
    monkeypatch.setattr(keys, "MOST_KEYS", 400)
    nightly, table = Nightly(tmp_path, {"models": SUPPLIED}), scored_orders(2000)
    kept = pl.read_parquet(Path(nightly.run(table).run_dir) / keys.KEYS)
    change = nightly.run(table.reverse()).change
    assert 300 < kept.height == change.paired_rows < 500
    assert change.paired.a == change.paired.b == pytest.approx(auc(table[kept["row"] - 1]))
    assert "a sample" in change.note


def test_cross_validation_pairs_stored_rows_and_outlasts_growth(tmp_path):
    nightly = Nightly(tmp_path, {"data.id": None})
    nightly.run(old := orders(1500))
    result = nightly.run(pl.concat([orders(1500, 1, 1500), old]))
    assert (result.split.mode, result.status, result.change.paired_rows) == ("cv", "passed", 1500)
    assert "stored predictions" in result.change.note


def test_folds_that_were_asked_for_end_with_the_asking(tmp_path):
    nightly, table = Nightly(tmp_path), orders(2500)
    nightly.run(table, {"split.folds": 3})
    assert nightly.run(table).split.mode == "holdout"


def test_edited_rows_with_no_id_are_not_taken_for_new_ones(tmp_path):
    nightly, table = Nightly(tmp_path, {"data.id": None}), orders(3000).drop("order")
    nightly.run(table)
    assert nightly.run(table.with_columns(pl.col("noise") * 2)).change.paired is None


def test_no_row_of_a_group_that_trained_the_reference_is_paired(tmp_path):
    def in_groups(frame):
        return frame.with_columns(customer=pl.format("c{}", pl.int_range(pl.len()) % 600))

    nightly = Nightly(tmp_path, {"data.group": "customer"})
    old, new = in_groups(orders(3000)), in_groups(orders(3000, 1, 3000))
    held_out = judged(nightly.run(old), old)["customer"]
    result = nightly.run(new, {"split.seed": 3})
    expected = judged(result, new)["customer"].is_in(held_out.implode()).sum()
    assert result.change.paired_rows == expected > 0


def test_a_sliding_window_in_time_pairs_the_later_rows(tmp_path):
    days = [datetime(2024, 1, 1) + timedelta(hours=2 * n) for n in range(4000)]
    table = orders(4000).drop("order").with_columns(day=pl.Series(days))
    nightly = Nightly(tmp_path, {"data.id": None, "data.time": "day"})
    nightly.run(table.head(3000))
    result = nightly.run(table.tail(3000))
    assert (result.status, result.change.paired_rows) == ("passed", result.split.rows["test"])


def test_rows_moved_from_train_to_test_by_the_users_column_are_left_out(tmp_path):
    def parted(tests):
        return orders(1000).with_columns(part=np.where(np.arange(1000) < tests, "test", "train"))

    nightly = Nightly(tmp_path, {"split.column": "part"})
    nightly.run(parted(200))
    assert nightly.run(parted(500)).change.paired_rows == 200


def test_a_higher_error_fails_in_regression(tmp_path):
    table = orders(2500).with_columns(late=pl.col("key") * 3 + pl.col("noise")).drop("noise")
    nightly = Nightly(tmp_path, {"gates": [NO_WORSE | {"metric": "rmse"}]})
    nightly.run(shuffled(table, "late", 0.1))
    assert nightly.run(table).change.verdict == "better"
    assert nightly.run(shuffled(table, "late", 0.5)).status == "gate_failed"


def test_the_same_scores_are_the_same_model_though_cross_fitted_thresholds_move(tmp_path):
    rule = {"metric": "precision", "no_worse_than": "reference"}
    settings = {"models": SUPPLIED, "threshold": {"maximize": "f1"}, "gates": [rule]}
    nightly, old = Nightly(tmp_path, settings), scored_orders(600)
    nightly.run(old)
    new = pl.concat([old, scored_orders(600, 1, 600)])
    assert nightly.run(new).gates[0].change.paired.difference.value == 0
    changed = nightly.run(new, {"threshold": {"recall_at_least": 0.99}})
    assert changed.gates[0].change.paired.difference.high < 0


def test_a_fall_that_may_be_chance_is_blamed_on_nothing(tmp_path):
    nightly = Nightly(tmp_path, {"models": SUPPLIED})
    first, second = sorted((scored_orders(300, k, 300 * k) for k in (0, 1)), key=auc, reverse=True)
    nightly.run(first)
    result = nightly.run(second)
    assert (result.change.verdict, result.causes) == ("maybe_worse", ())


@pytest.mark.parametrize("most_keys", [2000, 400])
def test_the_digest_changes_no_record_and_hides_no_change(tmp_path, monkeypatch, most_keys):
    monkeypatch.setattr(keys, "MOST_KEYS", most_keys)
    nightly = Nightly(tmp_path, {"models": SUPPLIED, "gates": [NO_WORSE | {"metric": "recall"}]})
    table = scored_orders(1000)
    path = Path(nightly.run(table).run_dir) / PROFILE
    same = nightly.run(table)
    assert same.gates[0].change.paired.difference.value == 0
    assert nightly.run(table, {"threshold": 0.9}).gates[0].change.paired.difference.high < 0

    profile = json.loads(path.read_bytes())
    del profile["digest"]
    path.write_text(json.dumps(profile))
    read = nightly.run(table)
    assert not read.stages["gate"].cached
    assert (read.change, read.gates) == (same.change, same.gates)


def test_flips_keep_an_id_of_any_name_beside_its_row(tmp_path):
    nightly = Nightly(tmp_path, {"models": SUPPLIED, "data.id": "^o$"})
    old = scored_orders(200).rename({"order": "^o$"})
    new = old.reverse().with_columns(p=1 - pl.col("p"))
    _, flips = compare_runs(nightly.run(old), nightly.run(new))
    assert flips.to_series(-1).to_list() == [f"o{row - 1}" for row in flips["row_a"]]
    assert (flips["row_a"] + flips["row_b"]).to_list() == [201] * 200
