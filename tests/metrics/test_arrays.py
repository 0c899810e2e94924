import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn import metrics as sk

from fourfold import ConfigError, DataError, compare, measure
from fourfold.records.performance import Counts
from tests.metrics.samples import sample

LABELS, SCORES = [1, 0, 1, 1, 0, 0], [0.9, 0.6, 0.7, 0.2, 0.1, 0.3]


@pytest.mark.parametrize("kind", [list, tuple, np.array, pl.Series, pd.Series, pd.DataFrame])
@pytest.mark.parametrize(
    ("spelling", "positive"),
    [
        ((0, 1), None),
        ((-1.0, 1.0), 1),
        ((False, True), 1),
        (("No", "Yes"), None),
        (("ok", "fraud"), "FRAUD"),
        ((2, 1), 1),
    ],
)
def test_containers_and_spellings_change_nothing(kind, spelling, positive):
    found = measure(kind([spelling[k] for k in LABELS]), kind(SCORES), positive)
    assert found.counts == Counts(tp=2, fp=1, fn=1, tn=2)
    assert found == measure(LABELS, SCORES)


def test_float32_reaches_its_threshold():
    for threshold in (0.7, np.float64(0.7), np.float32(0.7)):
        assert measure([0, 1], np.float32([0.1, 0.7]), threshold=threshold).counts.tp == 1


@pytest.mark.parametrize("hard", [[1, 1, 1, 0, 0, 0], np.array(SCORES) > 0.5])
def test_hard_labels_are_not_scores(hard):
    found = measure(LABELS, hard)
    assert (found["roc_auc"].value, found.counts.tp, found.sweep) == (None, 2, None)


def test_predictions_decide_beside_scores():
    found = measure(LABELS, SCORES, predictions=LABELS)
    assert (found["f1"].value, found["roc_auc"].value) == pytest.approx((1, 7 / 9))


def test_one_class():
    assert measure([0, 0], [0.1, 0.9]).counts == Counts(0, 1, 0, 1)
    assert measure(["ok", "ok"], [0.1, 0.9], "fraud").counts == Counts(0, 1, 0, 1)
    assert measure(["fraud"] * 2, [0.1, 0.9], "fraud").counts == Counts(1, 0, 1, 0)


def test_two_columns_of_probabilities():
    both = np.column_stack([1 - np.array(SCORES), SCORES])
    assert measure(LABELS, both) == measure(LABELS, SCORES)
    assert measure(LABELS, both, positive=0)["roc_auc"].value == pytest.approx(7 / 9)


def test_multiclass_columns_by_order_or_by_name():
    p = sample("multiclass")
    names = np.array(["10", "2", "B", "a"])
    labels, expected = names[p.label], sk.log_loss(p.label, p.score)
    backwards = pl.DataFrame(dict(zip(names[::-1].tolist(), p.score.T[::-1], strict=True)))
    for found in (
        measure(labels, p.score),
        measure(labels, backwards),
        measure(labels, p.score[:, ::-1], classes=names[::-1]),
    ):
        assert found["log_loss"].value == pytest.approx(expected)
    hard = measure(labels, names[p.prediction])
    assert hard["f1"].value == pytest.approx(sk.f1_score(p.label, p.prediction, average="macro"))


def test_regression_and_slices():
    p = sample("regression")
    odd = np.arange(120) % 2
    found = measure(p.label, p.prediction, metrics=["mae"], slices={"odd": odd}, intervals=False)
    assert list(found) == ["mae"]
    assert found["mae"].low is None
    expected = sk.mean_absolute_error(p.label[1::2], p.prediction[1::2])
    assert found.slices.filter(slice="odd=1")["value"].item() == pytest.approx(expected)


def test_rules_costs_and_the_sweep():
    p = sample("binary")
    scores = p.score.copy()
    found = measure(p.label, scores, threshold={"cost": {"fp": 1, "fn": 20}}, beta=2)
    scores[:] = 0
    assert found.threshold < 0.3
    assert found["cost"].value == pytest.approx((found.counts.fp + 20 * found.counts.fn) / 120)
    assert found.sweep["threshold"].to_list() == sorted(p.score)


def test_compare_is_b_minus_a_and_respects_groups():
    p = sample("binary").take(np.arange(600) // 5)
    better = p.score + 0.1 * p.label
    alone = compare(p.label, p.score, better)
    grouped = compare(p.label, p.score, better, groups=[f"g{n // 5}" for n in range(600)])
    gain = sk.roc_auc_score(p.label, better) - sk.roc_auc_score(p.label, p.score)
    assert alone.difference.value == pytest.approx(gain)
    assert grouped.standard_error == pytest.approx(alone.standard_error * 5**0.5, rel=0.02)


@pytest.mark.parametrize(
    ("arguments", "error", "says"),
    [
        ({"scores": SCORES[1:]}, DataError, "scores has 5 rows, but labels has 6"),
        ({"scores": [0.1, np.nan, 0, 0, 0, np.inf]}, DataError, r"scores\[1\] is missing"),
        ({"scores": np.ma.masked_less(SCORES, 0.15)}, DataError, r"scores\[4\] is missing"),
        ({"labels": ["a", np.nan, "b"] * 2}, DataError, r"labels\[1\] is missing"),
        ({"labels": pd.Series([1, 0, None] * 2, dtype="Int64")}, DataError, r"labels\[2\]"),
        ({"labels": pd.Series(["a", None] * 3, dtype="string")}, DataError, r"labels\[1\]"),
        ({"labels": [], "scores": []}, DataError, "empty"),
        ({"labels": [1, 2] * 3}, ConfigError, "which label is positive"),
        ({"labels": [0, 1, 2] * 2}, ConfigError, "task="),
        ({"labels": ["a", "b", "c"] * 2}, DataError, "3 classes need one each"),
        ({"scores": np.ones((6, 3))}, DataError, "classes="),
        ({"labels": [10, 20, 30] * 2, "scores": [11, 19, 32] * 2}, ConfigError, "task="),
        ({"weights": [1e200] * 6}, DataError, "Scale"),
        ({"scores": None}, ConfigError, "scores"),
        ({"positive": "spam"}, ConfigError, 'no label is "spam"'),
        ({"weights": [1, -1] * 3}, DataError, r"weights\[1\] is negative"),
        ({"weights": [0] * 6}, DataError, "every weight"),
        ({"groups": [1, 2]}, DataError, "groups has 2 rows"),
        ({"threshold": float("nan")}, ConfigError, "threshold"),
        ({"metrics": ["auc"]}, ConfigError, "roc_auc"),
    ],
)
def test_bad_input_is_refused_clearly(arguments, error, says):
    with pytest.raises(error, match=says):
        measure(**{"labels": LABELS, "scores": SCORES, **arguments})


def test_printing():
    found = measure([("ok", "<b>")[k] for k in LABELS], SCORES, "<b>")
    assert "0.67 (0.21 to 0.94)" in repr(found)
    assert "&lt;b&gt;" in found._repr_html_()
    assert "<b>" not in found._repr_html_()
    assert found.frame()["metric"].to_list() == list(found)
    assert "b - a" in compare(LABELS, SCORES, SCORES[::-1])._repr_html_()


def test_no_heavy_library_is_loaded():
    code = (
        "import sys, fourfold; fourfold.measure([0, 1], [.2, .7]);"
        "fourfold.compare([0, 1], [.2, .7], [.3, .1]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"prefect", "great_expectations", "sklearn", "pandas", "scipy.stats"} & set(loaded)


def test_groups_are_told_apart_by_value_whatever_their_type():
    p, groups = sample("binary"), np.arange(120) // 4 - 7.0
    expected = measure(p.label, p.score, groups=groups.astype(int))
    groups[28] = -0.0
    for spelled in (groups, [f"{group + 10:03.0f}" for group in groups]):
        assert measure(p.label, p.score, groups=spelled) == expected
