import numpy as np

from fourfold.config.metrics import ThresholdRule
from fourfold.config.models import ModelSpec
from fourfold.metrics.best import rank
from fourfold.metrics.decide import decide
from fourfold.metrics.registry import METRICS, MetricSet
from fourfold.metrics.scored import Answers, Scored
from tests.metrics.samples import binary
from tests.tables import holdout, make_table

LABEL = np.arange(400) % 2
IS_TEST = np.arange(400) >= 200
NOISE = np.random.default_rng(0).normal(size=(2, 400))


def ranked(metric="roc_auc", **scores):
    scored = {
        kind: Scored(rows=np.arange(400), predictions=binary(LABEL, score), is_test=IS_TEST)
        for kind, score in scores.items()
    }
    specs = {kind: ModelSpec(kind=kind) for kind in scores}
    return rank(scored, specs, METRICS[metric], "linear")


def test_validation_rows_choose_and_test_rows_compare():
    found = ranked(linear=LABEL + NOISE[0], xgboost=np.where(IS_TEST, NOISE[1], LABEL))
    assert (found.best, found.as_good) == ("xgboost", ("linear",))
    assert found.against_baseline["xgboost"].difference.high < 0


def test_only_models_that_cannot_be_told_from_the_best_are_as_good():
    close = LABEL + NOISE[0]
    found = ranked(dummy=LABEL * 0.0, linear=close, xgboost=close + 0.2 * LABEL * ~IS_TEST)
    assert (found.best, found.as_good) == ("xgboost", ("linear",))
    assert set(found.against_dummy) == {"linear", "xgboost"}


def test_a_tie_goes_to_the_simpler_model():
    assert ranked(xgboost=NOISE[0], linear=NOISE[0]).best == "linear"


def test_a_null_metric_never_wins():
    assert ranked("brier", linear=LABEL * 9.0, xgboost=1.0 - LABEL).best == "xgboost"
    assert "No model" in ranked("brier", linear=LABEL * 9.0, xgboost=LABEL * 8.0).note


def test_a_model_that_misses_its_floor_is_passed_over():
    table = make_table({"label": LABEL})
    split, metrics = holdout(table), MetricSet("binary")
    scores = {"dummy": LABEL * 0.0, "linear": LABEL + NOISE[0] / 2}
    answers = {k: Answers(rows=split.scored, score=s[split.scored]) for k, s in scores.items()}
    rule = ThresholdRule(precision_at_least=0.9)
    scored = {kind: decide(one, table, split, rule, metrics) for kind, one in answers.items()}
    found = rank(scored, {k: ModelSpec(kind=k) for k in scores}, METRICS["recall"], "linear")
    assert (found.best, found.as_good) == ("linear", ())
    assert "dummy" in found.note
