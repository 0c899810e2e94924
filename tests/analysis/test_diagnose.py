import json
from dataclasses import asdict, replace

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix

from fourfold.analysis import tables, workbook
from fourfold.analysis.diagnose import check_errors, explain_rows
from fourfold.config.errors import ErrorsConfig
from fourfold.config.models import ModelSpec
from fourfold.data.sides import TEST, Split
from fourfold.data.sql_expression import evaluate
from fourfold.faults import ConfigError
from fourfold.models.scoring import predict
from fourfold.models.training import train
from tests.analysis.worlds import analyse, chance, scored, specs_of, unsplit, world
from tests.tables import holdout, make_table

OWN = ["row", "label", "score", "prediction", "category", "flags", "reason", "weak_slice"]


def supplied(folder, data, score=None, prediction=None, task="binary", roles=None, **errors):
    table = make_table(data, task=task, roles=roles)
    split = unsplit(table)
    return analyse(folder, table, split, {"m": scored(table, split, score, prediction)}, **errors)


def errors_of(found):
    return pl.concat([found["false_positives"], found["false_negatives"]]).sort("row")


@settings(max_examples=15)
@given(st.lists(st.tuples(st.booleans(), st.sampled_from([0, 0.3, 0.5, 0.9, 1])), max_size=30))
def test_the_tables_hold_exactly_the_counted_rows_worst_first(tmp_path_factory, pairs):
    labels, scores = map(np.array, zip((False, 0.0), (True, 1.0), *pairs, strict=True))
    folder = tmp_path_factory.mktemp("errors")
    diagnosis, found = supplied(folder, {"label": labels.astype(int), "x": scores * 2}, scores)
    _, fp, fn, _ = confusion_matrix(labels, scores >= 0.5).ravel()
    assert diagnosis.errors.counts == {"fp": fp, "fn": fn}
    assert sum(diagnosis.errors.categories.values()) == fp + fn
    for stem, label in (("false_positives", False), ("false_negatives", True)):
        rows = np.flatnonzero((labels == label) & ((scores >= 0.5) != label))
        expected = sorted(rows + 1, key=lambda row: scores[row - 1] * (1 if label else -1))
        text = pl.read_csv(folder / f"{stem}.csv")
        assert found[stem]["row"].to_list() == text["row"].to_list() == expected
        assert text.columns == found[stem].columns == [*OWN, "input.label", "x"]
    json.dumps(asdict(diagnosis), allow_nan=False)


def test_categories_follow_their_order_and_every_flag_is_kept(tmp_path):
    rows = [
        (0, 0.9, "same", 1),
        (1, 0.9, "same", 1),
        (0, 0.9, None, 2),
        (0, 0.55, "c", 3),
        (1, 0.1, "d", 4),
        (1, 0.3, "e", 5),
        (0, 0.95, None, 99),
        *[(0, 0.1, "ok", 10 + i) for i in range(30)],
    ]
    label, score, shop, x = zip(*rows, strict=True)
    data = {"label": label, "shop": shop, "x": x}
    diagnosis, found = supplied(tmp_path, data, score, categories={"huge": "x > 90"})
    assert errors_of(found).select("row", "category", "flags", "reason").rows() == [
        (
            1,
            "conflicting_label",
            "conflicting_label;confident",
            'row 2 has the same input and the label "1"',
        ),
        (3, "missing_input", "missing_input;confident", "shop is missing"),
        (4, "borderline", "borderline", "a close call: scored 0.55 against a threshold of 0.5"),
        (5, "confident", "confident", "far off: scored 0.1 against a threshold of 0.5"),
        (6, "other", None, "scored 0.3 against a threshold of 0.5"),
        (
            7,
            "huge",
            "huge;missing_input;confident",
            "x > 90; scored 0.95 against a threshold of 0.5",
        ),
    ]
    details = {one.name: one for one in diagnosis.errors.details}
    assert details["conflicting_label"].rate_among_correct == 1 / 31
    missing = details["missing_input"]
    assert (missing.count, missing.flagged, missing.share) == (1, 2, 1 / 6)
    assert (missing.by_table, missing.columns) == ({"fp": 1, "fn": 0}, ("shop",))


def test_a_gap_that_is_no_commoner_among_errors_is_no_category(tmp_path):
    frame, odds, labels = world()
    random, missed = np.random.default_rng(1), (odds >= 0) != labels
    data = frame.to_dict() | {
        "label": labels,
        "harmless": np.where(random.random(len(odds)) < 0.5, np.nan, 1.0),
    }
    diagnosis, found = supplied(tmp_path / "a", data, chance(odds))
    assert "missing_input" not in diagnosis.errors.categories
    assert errors_of(found)["flags"].str.contains("missing_input").sum() > 500

    data["telling"] = np.where(missed & (random.random(len(odds)) < 0.2), np.nan, 1.0)
    _, found = supplied(tmp_path / "b", data, chance(odds))
    reasons = errors_of(found).filter(category="missing_input")["reason"]
    assert set(reasons) == {"telling is missing"}


def with_novelties():
    """Rows 4 and 9 validate, and row 5 tests."""
    data = {"label": [0, 1] * 20, "origin": ["JFK"] * 40, "x": np.arange(40) % 3 + 0.0}
    data["x"] += np.arange(40) % 2 * 0.5
    data["origin"][3] = data["origin"][4] = "SWF"
    data["x"][8] = 70
    score = np.array(data["label"]) * 0.8 + 0.1
    score[[3, 4, 8]] = 1 - score[[3, 4, 8]]
    return make_table(data), score


def test_unseen_input_names_the_value(tmp_path):
    table, score = with_novelties()
    split = holdout(table)
    _, found = analyse(tmp_path, table, split, {"linear": scored(table, split, score)})
    assert errors_of(found).select("row", "category", "reason").rows() == [
        (4, "unseen_input", 'origin "SWF" never appears in training'),
        (9, "unseen_input", "x 70.0 is outside the range seen in training"),
    ]
    diagnosis, _ = analyse(tmp_path, table, split, {"m": scored(table, split, score)})
    assert "unseen_input" not in diagnosis.errors.categories


@pytest.mark.parametrize(("other_fold", "unseen"), [(0, [4, 5, 9]), (1, [9])])
def test_under_cv_unseen_means_in_the_rows_own_training_folds(tmp_path, other_fold, unseen):
    table, score = with_novelties()
    fold = (np.arange(40) // 20).astype(np.int8)
    fold[4] = other_fold
    split = Split("cv", np.full(40, TEST, np.int8), fold, order=np.arange(40))
    diagnosis, found = analyse(tmp_path, table, split, {"linear": scored(table, split, score)})
    assert errors_of(found).filter(category="unseen_input")["row"].to_list() == unseen
    assert diagnosis.errors.split == "all"


def test_test_labels_influence_nothing(tmp_path):
    frame, odds, labels = world()
    frame, odds = (
        frame.with_columns(pl.col("x", "z").round(2)),
        odds - 3 * (frame["shop"] == "a").to_numpy(),
    )

    def run(name, labels, **errors):
        table = make_table(frame.to_dict() | {"label": labels})
        split = holdout(table)
        models = {kind: scored(table, split, chance(odds)) for kind in ("linear", "xgboost")}
        return analyse(tmp_path / name, table, split, models, (("shop",),), **errors)

    before, tables_before = run("a", labels)
    after, tables_after = run("b", np.where(np.arange(6000) % 5 == 4, 1 - labels, labels))
    assert before.weak_slices and before.review.count and before.gaps
    assert before == after
    assert all(tables_before[stem].equals(tables_after[stem]) for stem in tables_before)

    on_test, found = run("c", labels, rows="test")
    assert (before.errors.split, on_test.errors.split) == ("validation", "test")
    assert set(errors_of(found)["row"] % 5) == {0}
    assert (on_test.weak_slices, on_test.gaps) == (before.weak_slices, before.gaps)


def test_rows_name_their_weak_slice_and_its_sql_picks_the_same_rows(tmp_path):
    frame, odds, labels = world()
    defect = frame.select((pl.col("shop") == "b") & (pl.col("z") > 0)).to_series().to_numpy()
    table = make_table(frame.to_dict() | {"label": labels}, roles={"shop": "ignored"})
    split = unsplit(table)
    models = {"m": scored(table, split, chance(odds + 3 * defect))}
    diagnosis, found = analyse(tmp_path, table, split, models)
    first, rows = diagnosis.weak_slices[0], errors_of(found)
    assert set(first.columns) == {"shop", "z"}
    inside = evaluate(first.sql, table, "sql").gather(rows["row"] - 1)
    assert (rows["weak_slice"].eq_missing(first.rule) == inside).all()
    assert set(rows.filter(inside)["category"]) == {"weak_slice"}

    some = np.random.default_rng(0).permutation(6000)[:500]
    arguments = (table, split, ErrorsConfig(), diagnosis.weak_slices, some)
    explained = explain_rows("m", models, specs_of(models), *arguments).with_columns(row=some + 1)
    expected = rows.filter(pl.col("row").is_in(some + 1)).select(explained.columns)
    assert explained.drop_nulls("category").sort("row").rows() == expected.rows()


def test_a_dropped_leak_and_what_names_rows_make_no_slice(tmp_path):
    frame, odds, labels = world()
    data = frame.to_dict() | {"label": labels, "p": chance(odds), "id": np.sort(labels)}
    data["delay"] = 30 * labels + np.random.default_rng(0).normal(size=6000)
    roles = {"delay": "ignored", "p": "score", "id": "id"}
    diagnosis, _ = supplied(tmp_path, data, chance(odds), roles=roles)
    assert {name for one in diagnosis.weak_slices for name in one.columns} == {"x"}
    assert diagnosis.slice_search.left_out == ("delay",)


def test_costs_are_summed_by_category_with_weights(tmp_path):
    table = make_table({"label": [0, 1, 1, 0], "w": [2, 3, 1, 1]}, roles={"w": "weight"})
    costs = {"cost_fp": np.full(4, 1.0), "cost_fn": np.full(4, 5.0)}
    models = {"m": scored(table, unsplit(table), [0.9, 0.1, 0.3, 0.1], **costs)}
    diagnosis, _ = analyse(tmp_path, table, unsplit(table), models)
    assert {one.name: one.cost for one in diagnosis.errors.details} == {"confident": 17, "other": 5}
    assert diagnosis.errors.counts == {"fp": 1, "fn": 2}


def test_multiclass_errors_come_by_confused_pair(tmp_path):
    scores = [[0.4, 0.5, 0.1], [0.05, 0.9, 0.05], [0, 1, 0], [0.6, 0.1, 0.3], [0, 0, 1]]
    diagnosis, found = supplied(tmp_path, {"label": list("aabcc")}, scores, task="multiclass")
    assert found["misclassified"].select("row", "score", "category", "pair").rows() == [
        (2, 0.9, "confident", "a → b"),
        (4, 0.6, "other", "c → a"),
        (1, 0.5, "borderline", "a → b"),
    ]
    pairs = [tuple(asdict(pair).values()) for pair in diagnosis.errors.confused]
    assert pairs == [("a", "b", 2, 1.0), ("c", "a", 1, 0.5)]


def test_regression_exports_the_worst_tenth_or_what_is_not_tolerated(tmp_path):
    miss = np.arange(100.0) * np.resize([1, -1], 100)
    data = {"label": np.arange(100.0)}
    diagnosis, found = supplied(tmp_path, data, None, data["label"] + miss, "regression")
    assert diagnosis.errors.counts == {"over": 5, "under": 5}
    assert found["over"]["miss"].to_list() == [98, 96, 94, 92, 90]
    diagnosis, found = supplied(
        tmp_path, data, None, data["label"] + miss, "regression", tolerance=40
    )
    assert diagnosis.errors.counts == {"over": 29, "under": 30}
    assert found["under"]["reason"][0] == "far off: predicted 99 too low, where 40 is tolerated"


def test_a_capped_target_is_pointed_out(tmp_path):
    truth = np.random.default_rng(0).normal(size=1000)
    capped, _ = supplied(tmp_path, {"label": truth.clip(max=1.5)}, None, truth, "regression")
    assert "largest value, 1.5," in capped.errors.notes[0]
    whole, _ = supplied(tmp_path, {"label": truth}, None, truth / 2, "regression")
    assert whole.errors.notes == ()


def test_batches_make_the_same_files(tmp_path, monkeypatch):
    frame, odds, labels = world(150)
    data = frame.to_dict() | {"label": labels}
    _, whole = supplied(tmp_path / "a", data, chance(odds))
    monkeypatch.setattr(tables, "_BATCH_CELLS", 100)
    _, batched = supplied(tmp_path / "b[1]", data, chance(odds))
    a, b = ({p.name: p for p in (tmp_path / name).iterdir()} for name in ("a", "b[1]"))
    assert a.keys() == b.keys()
    assert all(a[f"{stem}.csv"].read_bytes() == b[f"{stem}.csv"].read_bytes() for stem in whole)
    assert all(whole[stem].equals(batched[stem]) for stem in whole)


def test_a_trained_model_says_what_it_leans_on(tmp_path):
    frame, _, labels = world(1500)
    table = make_table(frame.to_dict() | {"label": labels})
    split = holdout(table)
    trained = train(ModelSpec(kind="linear"), table, split, 1)
    models = {"linear": scored(table, split, predict(trained, table).score)}
    diagnosis, found = analyse(tmp_path, table, split, models, trained=trained)
    (first, loss), *others = diagnosis.importance.items()
    assert first == "x" and loss > 0.15 > 3 * max(abs(value) for _, value in others)
    assert found["false_positives"]["pushed_by"][0].startswith("x +")
    assert found["false_negatives"]["pushed_by"][0].startswith("x -")


def test_the_dummy_is_neither_searched_nor_counted_among_the_models(tmp_path):
    table = make_table({"label": [0, 0, 0, 1], "x": [1, 2, 3, 4]})
    split = unsplit(table)
    scores = {"a": [0.7, 0.7, 0, 1], "b": [0.7, 0, 0, 1], "dummy": [0.25] * 4}
    models = {name: scored(table, split, score) for name, score in scores.items()}
    _, found = analyse(tmp_path, table, split, models)
    assert found["false_positives"]["flags"].to_list() == ["every_model", None]
    diagnosis, _ = analyse(tmp_path, table, split, {"dummy": replace(models["dummy"])})
    assert "dummy" in diagnosis.slice_search.note


def test_the_workbook_keeps_text_as_text_and_numbers_as_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "MOST_ROWS", 2)
    data = {"label": [0, 0, 0, 1], "=h": ["=1+1", "한글", "c", "d"], "x": [-1.5, 2, 3, 4.0]}
    diagnosis, found = supplied(tmp_path, data, [0.9, 0.8, 0.7, 0.9], workbook=True)
    book = openpyxl.load_workbook(tmp_path / "errors.xlsx")
    assert book.sheetnames == ["false_positives", "false_negatives"]
    cells = [[(c.value, c.data_type) for c in row[-2:]] for row in book["false_positives"].rows]
    assert cells == [
        [("=h", "s"), ("x", "s")],
        [("=1+1", "s"), (-1.5, "n")],
        [("한글", "s"), (2, "n")],
    ]
    assert "false_positives is cut" in diagnosis.errors.notes[0]
    assert found["false_positives"]["=h"][0] == "=1+1"


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(workbook, "find_spec", lambda name: None)
    with pytest.raises(ConfigError, match=r'pip install "\.\[excel\]"'):
        check_errors(ErrorsConfig(workbook=True), make_table({"label": [0, 1]}))


@pytest.mark.parametrize(
    ("name", "condition", "message"),
    [
        ("big", "x + 1", "true or false"),
        ("big", "MAX(x) > 1", "true or false"),
        ("big", "y > 1", 'no column "y"'),
        ("borderline", "x > 1", "another name"),
    ],
)
def test_a_bad_category_is_refused(name, condition, message):
    table = make_table({"label": [0, 1], "x": [1, 2]})
    with pytest.raises(ConfigError, match=rf"errors\.categories\.{name}.*{message}"):
        check_errors(ErrorsConfig(categories={name: condition}), table)


def test_a_reason_never_puts_the_score_on_the_other_side_of_its_threshold(tmp_path):
    table = make_table({"label": [1, 0, 1], "x": [1, 2, 3]})
    split = unsplit(table)
    fixed = scored(table, split, [0.49996, 0.4, 0.9])
    _, found = analyse(tmp_path / "fixed", table, split, {"m": fixed})
    assert errors_of(found)["reason"][0].endswith("scored 0.49996 against a threshold of 0.5")
    by_folds = replace(scored(table, split, [0.6, 0.4, 0.9], [1, 1, 1]), threshold=0.5)
    _, found = analyse(tmp_path / "folds", table, split, {"m": by_folds})
    assert errors_of(found)["reason"][0].endswith("the threshold that the other folds chose")
