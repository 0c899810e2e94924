from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from fourfold.config.split import SplitConfig
from fourfold.data.sides import TEST, TRAIN, VALIDATION
from fourfold.data.split import split
from fourfold.faults import ConfigError, DataError
from tests.tables import make_table


def frame(rows=3000, positives=0.3, **more):
    random = np.random.default_rng(0)
    columns = {
        "x": random.normal(size=rows),
        "c": random.choice(list("abc"), rows),
        "label": (random.random(rows) < positives).astype(int),
    }
    return pl.DataFrame(columns | more)


def days(numbers):
    return [datetime(2024, 1, 1) + timedelta(days=int(number)) for number in numbers]


def made(data, roles=None, trains=True, keep=None, task="binary", **config):
    return split(make_table(data, roles=roles, task=task), SplitConfig(**config), trains, keep)


def whole(units, part):
    return len(set(zip(units, part, strict=True))) == len(set(units))


@pytest.mark.parametrize(
    ("config", "shares"),
    [({}, [0.6, 0.2, 0.2]), ({"test": 0.3, "validation": 0.1}, [0.6, 0.1, 0.3])],
)
def test_shares(config, shares):
    found = made(frame(10_000), **config)
    assert (found.mode, found.hashed) == ("holdout", ("c", "x"))
    assert np.bincount(found.side) / 10_000 == pytest.approx(shares, abs=0.015)


@pytest.mark.parametrize("role", ["feature", "id", "group"])
def test_appending_reordering_and_relabelling_move_no_row(role):
    data, roles = frame(4000, key=np.arange(4000) // (3 if role == "group" else 1)), {"key": role}
    before = made(data.head(3000), roles).side
    shuffle = np.random.default_rng(1).permutation(4000)
    later = data.with_columns(pl.col("label").shuffle(2))[shuffle].select(reversed(data.columns))
    assert (made(later, roles).side[np.argsort(shuffle)][:3000] == before).all()


@pytest.mark.parametrize(
    "role", ["identifier", "counter", "weight", "score", "prediction", "ignored"]
)
def test_columns_that_are_not_content_move_no_row(role):
    assert (made(frame(extra=np.arange(3000)), {"extra": role}).side == made(frame()).side).all()


@pytest.mark.parametrize("role", ["constant", "cost"])
def test_taking_a_column_out_of_the_features_moves_no_row(role):
    assert (made(frame(), {"x": role}).side == made(frame()).side).all()


def test_a_dropped_column_that_fills_in_moves_no_row():
    tonight, later = (frame(refund=[7.0] * rows + [None] * (3000 - rows)) for rows in (500, 2500))
    roles = {"refund": "ignored"}
    assert (made(tonight, roles).side == made(later, roles).side).all()


def test_copies_that_differ_in_a_dropped_column_stay_together():
    data = pl.concat([frame().with_columns(loaded=pl.lit(day)) for day in ("Mon", "Tue")])
    assert whole(data["x"], made(data, {"loaded": "ignored"}).side)


@pytest.mark.parametrize("role", ["score", "weight"])
def test_appending_moves_no_row_that_has_only_a_label_and_a_number(role):
    data = frame().select("label", pl.col("x").abs())
    before, after = (made(rows, {"x": role}, False, test=0.5) for rows in (data.head(2500), data))
    assert (before.side == after.side[:2500]).all()


def test_with_an_id_a_corrected_feature_moves_no_row():
    data = frame(key=np.arange(3000))
    found = made(data.with_columns(pl.col("x") + 1), {"key": "id"})
    assert found.hashed == ("key",)
    assert (found.side == made(data, {"key": "id"}).side).all()


def test_the_seed_deals_anew():
    assert (made(frame(), seed=1).side == made(frame()).side).mean() == pytest.approx(
        0.44, abs=0.04
    )


@pytest.mark.parametrize("config", [{}, {"folds": 5}])
@pytest.mark.parametrize("times", [2, 20])
def test_copies_stay_together(config, times):
    data = pl.concat([frame(1100)] * times)
    found = made(data, **config)
    assert whole(data["x"], found.side if found.fold is None else found.fold)


@pytest.mark.parametrize("levels", [1, 3, 400])
def test_a_table_with_few_distinct_rows_still_splits(levels):
    data = frame(8000).select("label", c=(pl.int_range(8000) % levels).cast(pl.String))
    found = made(data)
    assert np.bincount(found.side) / 8000 == pytest.approx([0.6, 0.2, 0.2], abs=0.02)
    assert set(data["c"].filter(found.side == TEST)) <= set(data["c"].filter(found.side == TRAIN))
    assert "one by one" in found.note
    assert (made(data.head(7000)).side == found.side[:7000]).all()


def test_one_very_common_row_does_not_tip_the_sides():
    data = frame(6000).with_columns(c=pl.lit("a"), x=pl.col("x").clip(0))
    assert np.bincount(made(data).side) / 6000 == pytest.approx([0.6, 0.2, 0.2], abs=0.02)


@given(
    st.lists(st.tuples(st.integers(0, 30), st.floats(0, 3), st.integers(1, 3)), min_size=40),
    st.sampled_from([{}, {"test": 0.3, "validation": 0.3}]),
)
def test_every_model_gets_the_same_rows_in_the_same_order(cells, config):
    data = pl.DataFrame(cells, schema=["x", "label", "w"], orient="row")

    def seen(rows):
        try:
            found = made(rows, {"w": "weight"}, task="regression", **config)
        except DataError as error:
            return str(error)
        return [rows[found.training(fold)].rows() for fold in (None, *range(found.folds))]

    assert seen(data) == seen(data.sample(fraction=1, shuffle=True, seed=0))


def test_test_labels_do_not_order_the_train_rows():
    data = frame(key=np.arange(3000)).with_columns(pl.col("x").round(2))
    found = made(data, {"key": "id"})
    flipped = data.with_columns(label=pl.Series(data["label"].to_numpy() ^ (found.side == TEST)))
    assert (made(flipped, {"key": "id"}).training() == found.training()).all()


@pytest.mark.parametrize(
    ("rows", "positives", "options", "mode"),
    [
        (1999, 0.3, {}, "cv"),
        (2000, 0.3, {}, "holdout"),
        (19_999, 0.003, {}, "cv"),
        (20_000, 0.003, {}, "holdout"),
        (500, 0.3, {"test": 0.25}, "holdout"),
        (500, 0.3, {"keep": "holdout"}, "holdout"),
        (3000, 0.3, {"keep": "cv"}, "cv"),
        (3000, 0.3, {"keep": "cv", "test": 0.2}, "holdout"),
        (3000, 0.3, {"keep": "holdout", "folds": 3}, "cv"),
        (3000, 0.3, {"trains": False, "seed": 1}, "none"),
        (3000, 0.3, {"trains": False, "test": 0.5}, "holdout"),
    ],
)
def test_mode(rows, positives, options, mode):
    assert made(frame(rows, positives), **options).mode == mode


def test_folds_are_stratified():
    data = frame(1000, 0.04)
    fold = made(data).fold
    assert np.ptp(np.bincount(fold)) <= 1
    assert np.ptp(np.bincount(fold[data["label"] == 1], minlength=5)) <= 1


def test_there_are_no_more_default_folds_than_positives():
    assert made(frame(50, label=[1] * 3 + [0] * 47)).folds == 3


@pytest.mark.parametrize(("groups", "mode"), [(300, "holdout"), (8, "cv")])
def test_groups_stay_whole(groups, mode):
    data = frame(g=[f"g{number % groups}" for number in range(3000)])
    found = made(data, {"g": "group"})
    assert (found.mode, found.hashed) == (mode, ("g",))
    assert whole(data["g"], found.side if found.fold is None else found.fold)
    assert whole(data["g"], found.cluster) and len(set(found.cluster)) == groups


def test_rows_with_no_group_stand_alone():
    found = made(frame(g=[None] * 1000 + list(range(2000))), {"g": "group"})
    assert len(set(found.cluster)) == 3000
    assert set(found.side[:1000]) == {TRAIN, VALIDATION, TEST}


@pytest.mark.parametrize("rows", [300, 3000])
@pytest.mark.parametrize("group", ["feature", "group"])
def test_the_latest_rows_test_and_those_before_validate(rows, group):
    day = np.random.default_rng(0).integers(0, 150, rows)
    found = made(frame(rows, t=days(day), g=np.arange(rows) % 7), {"t": "time", "g": group})
    train, validation, test = (day[found.side == side] for side in (TRAIN, VALIDATION, TEST))
    assert found.mode == "time"
    assert train.max() < validation.min() and validation.max() < test.min()
    assert [len(validation) / rows, len(test) / rows] == pytest.approx([0.2, 0.2], abs=0.02)
    assert whole(day, found.cluster) and whole(found.cluster, found.side)
    assert (np.diff(found.cluster[np.argsort(day)]) >= 0).all()
    assert len(set(found.cluster[found.side == TEST])) >= 12


def test_three_times_are_enough_for_sides_but_not_for_blocks():
    found = made(frame(t=days([0] * 10 + [1] * 10 + [2] * 2980)), {"t": "time"})
    assert np.bincount(found.side).tolist() == [10, 10, 2980]
    assert found.cluster is None and "too few distinct times" in found.note


def test_a_missing_time_is_trained_on():
    found = made(frame(t=[None, *days(range(2999))]), {"t": "time"})
    assert found.side[0] == TRAIN


def test_test_from_includes_its_own_moment():
    found = made(frame(100, t=days(range(100))), {"t": "time"}, test_from="2024-03-01")
    assert np.bincount(found.side).tolist() == [48, 12, 40]


def test_folds_with_a_time_hold_whole_blocks():
    found = made(frame(t=days(range(3000))), {"t": "time"}, folds=3)
    assert found.folds == 3 and whole(found.cluster, found.fold)


def test_supplied_predictions_are_not_split_but_are_clustered():
    found = made(frame(t=days(range(3000))), {"t": "time"}, trains=False)
    assert (found.mode, found.order, found.hashed) == ("none", None, ())
    assert (found.side == TEST).all() and len(set(found.cluster)) == 30


def test_a_column_states_the_sides_in_any_case():
    found = made(frame(300, p=["Train", " VALIDATION", "test "] * 100), {"p": "split"}, column="P")
    assert found.side.tolist() == [TRAIN, VALIDATION, TEST] * 100


def test_validation_is_otherwise_taken_from_train():
    data = frame(p=["train"] * 2000 + ["test"] * 1000, t=days(range(3000)))
    side = made(data, {"p": "split"}, column="p").side
    assert (side[2000:] == TEST).all() and (side[:2000] != TEST).all()
    assert (side == VALIDATION).sum() == pytest.approx(400, abs=50)
    timed = made(data, {"p": "split", "t": "time"}, column="p").side
    assert np.flatnonzero(timed == VALIDATION).tolist() == list(range(1600, 2000))


@pytest.mark.parametrize(
    ("data", "config", "error", "says"),
    [
        (
            {"p": ["train", "tset"] * 50},
            {"column": "p"},
            DataError,
            'line 3: column "p" holds "tset"',
        ),
        ({"p": ["train", None] * 50}, {"column": "p"}, DataError, 'line 3: column "p" is empty'),
        ({"p": ["train"] * 100}, {"column": "p"}, DataError, "no test rows"),
        ({"p": ["test"] * 100}, {"column": "p"}, DataError, "no train rows"),
        (
            {"p": ["train", "test"] * 50, "label": [0, 1] * 50},
            {"column": "p"},
            DataError,
            'every training row has the label "0"',
        ),
        (
            {"p": ["train", "test", "validation", "train"] * 25},
            {"column": "p", "validation": 0.1},
            ConfigError,
            "Remove split.validation",
        ),
        ({"label": [1] + [0] * 99}, {}, DataError, "every training row of fold"),
        ({"g": [1, 2] * 50}, {"folds": 5}, DataError, "2 group.*too few for 5 folds"),
        ({"t": days([0] * 100)}, {}, DataError, "no test rows"),
        ({"t": days(range(100))}, {"test_from": "2030-01-01"}, DataError, "no row is at or after"),
        ({"t": days(range(100))}, {"test_from": "soon"}, ConfigError, "test_from"),
        ({}, {"test_from": "2024-01-01"}, ConfigError, "data.time"),
    ],
)
def test_refusals(data, config, error, says):
    with pytest.raises(error, match=says):
        made(frame(100, **data), {"p": "split", "g": "group", "t": "time"}, **config)


@pytest.mark.parametrize(
    "config",
    [
        {"folds": 5, "test": 0.2},
        {"folds": 5, "validation": 0.2},
        {"folds": 5, "column": "p"},
        {"column": "p", "test": 0.2},
        {"column": "p", "test_from": "2024-01-01"},
        {"test_from": "2024-01-01", "test": 0.2},
        {"test": 0.5, "validation": 0.5},
        {"test": 0.9},
    ],
)
def test_contradictions_are_config_errors(config):
    with pytest.raises(ValidationError, match=next(iter(config))):
        SplitConfig(**config)


def test_intervals_take_many_copies_as_groups_and_a_few_as_rows():
    once = frame(1500)
    cluster = made(pl.concat([once, once])).cluster
    assert cluster[:1500].tolist() == cluster[1500:].tolist()
    assert len(set(cluster)) == 1500
    assert made(pl.concat([frame(), frame().head(10)])).cluster is None
