from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from fourfold.metrics.paired import paired
from fourfold.metrics.registry import METRICS
from tests.metrics.samples import binary, sample


def test_roc_auc_is_delongs_paired_test():
    a = sample("binary", tied=True)
    b = replace(a, score=(a.score + np.random.default_rng(3).normal(size=120) / 3).round(1))
    wins = [np.sign(p.score[a.label == 1, None] - p.score[a.label == 0]) / 2 for p in (a, b)]
    gain = wins[1] - wins[0]
    error = np.hypot(stats.sem(gain.mean(axis=0)), stats.sem(gain.mean(axis=1)))
    found = paired(a, b, METRICS["roc_auc"])
    assert found.difference.value == pytest.approx(gain.mean())
    assert found.p_value == pytest.approx(2 * stats.norm.sf(abs(gain.mean()) / error))


def test_accuracy_is_mcnemars_test():
    a = binary([1] * 100, [0.9] * 50 + [0.1] * 50)
    b = binary([1] * 100, [0.1] * 4 + [0.9] * 60 + [0.1] * 36)
    expected = stats.chi2.sf((14 - 4) ** 2 / (14 + 4), 1)
    assert paired(a, b, METRICS["accuracy"]).p_value == pytest.approx(expected)


@pytest.mark.parametrize(("changed", "rows"), [(3, 5), (5, 5), (4, 50), (6, 50)])
def test_a_few_changed_rows_get_the_exact_p_value(changed, rows):
    label = [1] * rows + [0] * 40
    a = binary(label, [0.1] * changed + [0.9] * (rows - changed) + [0.1] * 40)
    found = paired(a, binary(label, [0.9] * len(label)), METRICS["recall"])
    assert found.p_value == pytest.approx(stats.binomtest(changed, changed).pvalue)


def test_a_plain_difference_is_as_sure_as_its_parts():
    a, b = binary([1] * 3000, [0.1] * 3000), binary([1] * 3000, [0.9] * 2700 + [0.1] * 300)
    error = paired(a, b, METRICS["accuracy"]).standard_error
    assert error == pytest.approx(np.sqrt(0.9 * 0.1 / 3000), rel=0.02)


def test_models_that_agree_on_few_rows_may_still_differ():
    p = binary([1, 0] * 5, [0.9, 0.1] * 5)
    for name in ("accuracy", "roc_auc"):
        assert paired(p, p, METRICS[name]).difference.high > 0.2


def test_mae_is_the_paired_t_test():
    a = sample("regression", rows=15)
    b = replace(a, prediction=a.prediction + 0.5)
    expected = stats.ttest_rel(abs(b.prediction - a.label), abs(a.prediction - a.label))
    found = paired(a, b, METRICS["mae"])
    assert found.p_value == pytest.approx(expected.pvalue)
    low, high = expected.confidence_interval()
    assert (found.difference.low, found.difference.high) == pytest.approx((low, high))


def test_folds_are_nadeau_and_bengios_corrected_t_test():
    fold = np.arange(120) % 5
    a = replace(sample("regression"), fold=fold)
    b = replace(a, prediction=a.prediction + fold / 2)
    gains = np.bincount(fold, abs(b.prediction - a.label) - abs(a.prediction - a.label)) / 24
    error = np.sqrt((1 / 5 + 1 / 4) * gains.var(ddof=1))
    found = paired(a, b, METRICS["mae"])
    assert (found.standard_error, found.degrees_of_freedom) == pytest.approx((error, 4))
    assert found.p_value == pytest.approx(2 * stats.t.sf(gains.mean() / error, 4))


def test_a_null_metric_has_no_difference():
    found = paired(binary([0, 1], [0.1, 0.9]), binary([0, 1], [1, 9]), METRICS["brier"])
    assert (found.b, found.difference.value, found.p_value) == (None, None, None)
    assert "probabilities" in found.difference.note


@pytest.mark.parametrize("name", ["roc_auc", "f1", "log_loss"])
def test_one_object_on_both_sides_is_like_two_equal_ones(name):
    p = replace(sample("binary", weighted=True), cluster=np.arange(120) // 3)
    assert paired(p, p, METRICS[name]) == paired(p, replace(p), METRICS[name])
