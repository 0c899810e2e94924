import numpy as np
import pytest

from tests.analysis.worlds import analyse, chance, scored, unsplit, world
from tests.tables import make_table


def reviewed(folder, labels, outputs, task="binary"):
    table = make_table({"label": labels}, task=task)
    split = unsplit(table)
    key = "prediction" if task == "regression" else "score"
    models = {name: scored(table, split, **{key: output}) for name, output in outputs.items()}
    return analyse(folder, table, split, models)


def flipped_labels():
    truth = np.arange(400) % 2
    sure = np.where(truth, 1, -1) * np.linspace(2, 5, 400)
    return truth ^ (np.arange(400) % 21 == 0), sure


def test_flipped_labels_are_listed_most_doubtful_first_and_left_unchanged(tmp_path):
    labels, odds = flipped_labels()
    diagnosis, found = reviewed(tmp_path, labels, {"linear": chance(odds), "xgboost": chance(odds)})
    review = found["review"]
    assert review["row"].to_list() == list(range(400, 0, -21))
    assert diagnosis.review.count == 20
    assert review["label"].to_list() == review["input.label"].to_list()
    assert (review["label"] != review["suggested"]).all()
    assert found["false_positives"]["flags"].str.contains("suspected_mislabel").all()
    assert "suspected_mislabel" not in diagnosis.errors.categories


@pytest.mark.parametrize("names", [["xgboost", "dummy"], ["decision_tree", "random_forest"]])
def test_one_family_is_not_enough(tmp_path, names):
    labels, odds = flipped_labels()
    diagnosis, found = reviewed(tmp_path, labels, dict.fromkeys(names, chance(odds)))
    assert "review" not in found
    assert "two families" in diagnosis.review.note


def test_a_second_family_that_sides_with_the_label_keeps_it_off_the_list(tmp_path):
    labels, odds = flipped_labels()
    outputs = {"xgboost": chance(odds), "linear": np.where(labels, 0.51, 0.49)}
    assert reviewed(tmp_path, labels, outputs)[0].review.count == 0


def test_a_rare_class_is_not_disputed_wholesale(tmp_path):
    _, odds, _ = world()
    scores = chance(odds / 2 - 3)
    labels = (np.random.default_rng(0).random(len(odds)) < scores).astype(int)
    diagnosis, _ = reviewed(tmp_path, labels, {"linear": scores, "xgboost": scores})
    assert diagnosis.review.count < 0.15 * diagnosis.errors.counts["fn"]


def test_a_row_that_fits_no_class_is_not_listed(tmp_path):
    labels = np.arange(50) % 5
    scores = np.eye(5)[labels]
    scores[0], scores[1] = [0, 0.25, 0.25, 0.25, 0.25], [0, 0, 0, 0.9, 0.1]
    _, found = reviewed(tmp_path, labels, {"linear": scores, "xgboost": scores}, "multiclass")
    assert found["review"].select("row", "label", "suggested").rows() == [(2, "1", "3")]


def test_a_slipped_decimal_point_is_listed_in_regression(tmp_path):
    truth = np.linspace(10, 20, 300)
    labels = truth + np.random.default_rng(0).normal(size=300)
    labels[7] *= 10
    _, found = reviewed(tmp_path, labels, {"linear": truth, "xgboost": truth}, "regression")
    assert found["review"].select("row", "suggested").rows() == [(8, truth[7])]
