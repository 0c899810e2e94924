import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import rankdata

from tests.models.samples import scored
from tests.tables import holdout, make_table

X = np.random.default_rng(0).normal(size=4000)
CHANCE = expit(1.5 * X - 2)
TABLE = make_table({"x": X, "label": np.random.default_rng(1).random(4000) < CHANCE})
TRUTH = CHANCE[holdout(TABLE).scored]


@pytest.mark.parametrize("method", ["sigmoid", "isotonic"])
@pytest.mark.parametrize("kind", ["linear", "svm.LinearSVC"])
def test_recalibration_finds_the_true_chances(kind, method):
    before = scored(kind, TABLE, class_weight="balanced")
    after = scored(kind, TABLE, class_weight="balanced", calibration=method)
    assert np.abs(before - TRUTH).mean() > 0.15
    assert np.abs(after - TRUTH).mean() < 0.03


def test_a_model_that_memorizes_is_recalibrated_on_rows_it_has_not_seen():
    found = scored("decision_tree", TABLE, params={"min_samples_leaf": 1}, calibration="sigmoid")
    assert 0.1 < found.min() < found.max() < 0.6


def test_sigmoid_keeps_the_ranking():
    before, after = (scored("xgboost", TABLE, calibration=c) for c in (None, "sigmoid"))
    assert np.array_equal(rankdata(before), rankdata(after))
