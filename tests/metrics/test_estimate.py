from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score, roc_auc_score

from benchmarks.coverage import Design, coverage
from benchmarks.coverage import binary as binary_process
from fourfold.metrics.estimate import counts, estimate, value
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.registry import METRICS
from fourfold.records.performance import Counts
from tests.metrics.samples import binary, sample


def wilson(hits, trials):
    return tuple(stats.binomtest(hits, trials).proportion_ci(method="wilson"))


def bounds(predictions, name):
    found = estimate(predictions, METRICS[name])
    return pytest.approx((found.low, found.high))


def test_proportions_have_wilsons_interval_on_their_own_rows():
    p = binary([1] * 20 + [0] * 30, [0.9] * 19 + [0.1] * 31)
    assert counts(p) == Counts(tp=19, fp=0, fn=1, tn=30)
    assert wilson(19, 20) == bounds(p, "recall")
    assert wilson(19, 19) == bounds(p, "precision")
    assert wilson(30, 30) == bounds(p, "specificity")
    assert wilson(49, 50) == bounds(p, "accuracy")


def test_roc_auc_has_delongs_interval_on_the_logit_scale():
    p = sample("binary", tied=True)
    wins = (np.sign(p.score[p.label == 1, None] - p.score[p.label == 0]) + 1) / 2
    error = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    auc = wins.mean()
    logits = stats.norm.interval(0.95, stats.logistic.ppf(auc), error / auc / (1 - auc))
    assert tuple(stats.logistic.cdf(logits)) == bounds(p, "roc_auc")


def test_bias_has_students_interval():
    p = sample("regression", rows=8)
    expected = stats.ttest_1samp(p.prediction - p.label, 0).confidence_interval()
    assert tuple(expected) == bounds(p, "bias")


def test_perfect_separation_is_not_certainty():
    p = binary([1] * 5 + [0] * 50, [3.0] * 5 + [-2.0] * 50)
    assert wilson(5, 5) == bounds(p, "roc_auc")
    assert "rough" in estimate(p, METRICS["roc_auc"]).note


@pytest.mark.parametrize(
    ("label", "score", "name", "expected"),
    [
        ([1, 0], [0.1, 0.2], "precision", 0),
        ([0, 0], [0.1, 0.2], "precision", None),
        ([0, 0], [0.1, 0.9], "recall", None),
        ([0, 0], [0.1, 0.2], "f1", None),
        ([1, 1], [0.1, 0.9], "specificity", None),
        ([1, 1], [0.1, 0.9], "roc_auc", None),
        ([0, 0], [0.1, 0.9], "average_precision", None),
        ([1, 0], [0.1, 1.2], "log_loss", None),
        ([1, 0], [-0.1, 0.2], "brier", None),
        ([1, 0], [0.9, 0.9], "mcc", 0),
    ],
)
def test_nothing_to_measure_comes_with_a_note(label, score, name, expected):
    found = estimate(binary(label, score), METRICS[name])
    assert found.value == expected
    assert found.note


def test_regression_with_nothing_to_measure():
    p = Predictions(task="regression", label=np.full(3, 0.1), prediction=np.arange(3.0))
    assert value(p, METRICS["r2"]) is None
    assert value(replace(p, label=np.arange(3.0)), METRICS["mape"]) is None


def test_ranking_never_comes_from_hard_labels():
    assert value(replace(sample("binary"), score=None), METRICS["roc_auc"]) is None


def test_negative_scores_rank_and_both_zeros_tie():
    label, score = [1, 0, 1, 0, 1, 0], [-0.0, 0.0, -3.0, -1e300, 1e300, -2.0]
    assert value(binary(label, score), METRICS["roc_auc"]) == pytest.approx(6.5 / 9)


def test_a_class_that_is_only_predicted_counts_as_in_scikit_learn():
    label, prediction = np.array([0, 0, 1, 1]), np.array([0, 2, 1, 1])
    p = Predictions(task="multiclass", classes=tuple("abcd"), label=label, prediction=prediction)
    assert value(p, METRICS["f1"]) == pytest.approx(f1_score(label, prediction, average="macro"))


def test_ranking_is_averaged_over_folds_and_their_spread_widens_the_interval():
    p, fold = sample("binary", rows=500), np.arange(500) % 5
    shifted = replace(p, score=p.score + fold, fold=fold)
    each = [roc_auc_score(p.label[fold == k], p.score[fold == k]) for k in range(5)]
    folded, pooled = estimate(shifted, METRICS["roc_auc"]), estimate(p, METRICS["roc_auc"])
    assert folded.value == pytest.approx(np.mean(each))
    assert folded.high - folded.low > 1.3 * (pooled.high - pooled.low)


def test_one_group_gives_no_interval():
    found = estimate(replace(sample("binary"), cluster=np.zeros(120, int)), METRICS["accuracy"])
    assert found.low is None
    assert found.note


def test_intervals_cover_on_weighted_groups():
    design = Design("both", 1000, 0.3, weighted=True, group_size=10)
    found = coverage(binary_process, design, trials=150, population=300_000)
    assert min(found.values()) >= 88
    assert 93 <= np.mean(list(found.values())) <= 98
