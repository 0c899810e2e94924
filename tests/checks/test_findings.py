import numpy as np
import pytest

from fourfold.checks.codes import CHECKS
from fourfold.checks.findings import findings
from fourfold.config.metrics import ThresholdRule
from fourfold.config.root import Config
from fourfold.metrics.arrays import as_predictions
from fourfold.metrics.registry import MetricSet
from fourfold.metrics.thresholds import choose
from fourfold.records.performance import Comparison, Counts, Estimate, Performance, Ranking
from tests.tables import make_table


def outcomes(labels=(0, 1), metric="roc_auc", spec=None, dummy=(), **performance):
    task = "regression" if isinstance(labels[0], float) else "binary"
    names = [f"m{number}" for number in range(max(len(dummy), 1))]
    models = {name: {"kind": "linear", **(spec or {})} for name in names}
    config = Config(data={"path": "t", "target": "label"}, task=task, metric=metric, models=models)
    against = {
        name: Comparison(metric=metric, a=0, b=gain, difference=Estimate(gain), p_value=p_value)
        for name, (gain, p_value) in zip(names, dummy, strict=False)
    }
    checks = findings(
        make_table({"label": list(labels)}, task=task),
        config,
        dict.fromkeys(names, Performance(**{"metrics": {}, **performance})),
        Ranking(best="m0", against_dummy=against),
    )
    assert not any(CHECKS[check.code].stops for check in checks)
    return {check.code: check.outcome for check in checks}


def test_what_does_not_apply_is_skipped():
    assert set(outcomes().values()) == {"skip"}


@pytest.mark.parametrize(
    ("positives", "metric", "outcome"),
    [
        (1, "accuracy", "warn"),
        (99, "accuracy", "warn"),
        (45, "accuracy", "pass"),
        (1, "f1", "skip"),
    ],
)
def test_imbalanced_accuracy(positives, metric, outcome):
    labels = [1] * positives + [0] * (100 - positives)
    assert outcomes(labels, metric)["imbalanced-accuracy"] == outcome


@pytest.mark.parametrize(("least", "outcome"), [(0.0, "warn"), (-0.01, "warn"), (-5.0, "pass")])
def test_unstable_mape(least, outcome):
    assert outcomes([least, 10.0, 20.0, 30.0], "mape")["unstable-mape"] == outcome


@pytest.mark.parametrize(
    ("kind", "r2", "outcome"),
    [
        ("linear", -0.1, "warn"),
        ("linear", 0.1, "pass"),
        ("linear", None, "skip"),
        ("dummy", -1, "skip"),
    ],
)
def test_negative_r2(kind, r2, outcome):
    found = outcomes([1.0, 2.0], "rmse", {"kind": kind}, metrics={"r2": Estimate(r2)})
    assert found["negative-r2"] == outcome


@pytest.mark.parametrize(
    ("kind", "train", "held", "width", "outcome"),
    [
        ("decision_tree", 1.0, 0.7, 0.02, "warn"),
        ("random_forest", 1.0, 0.7, 0.02, "pass"),
        ("random_forest", 1.0, 0.55, 0.02, "warn"),
        ("xgboost", 0.9, 0.84, 0.02, "pass"),
        ("linear", 0.7, 0.6, 0.15, "pass"),
        ("linear", 0.52, 0.5, 0.01, "pass"),
    ],
)
def test_overfit(kind, train, held, width, outcome):
    validation = {"roc_auc": Estimate(held, held - width, held + width)}
    found = outcomes(spec={"kind": kind}, train={"roc_auc": Estimate(train)}, validation=validation)
    assert found["overfit"] == outcome


@pytest.mark.parametrize(
    ("metric", "dummy", "outcome"),
    [
        ("roc_auc", [(0.2, 0.001), (0.0, 0.9)], "pass"),
        ("roc_auc", [(0.02, 0.4)], "warn"),
        ("roc_auc", [(-0.2, 0.001)], "warn"),
        ("log_loss", [(-0.2, 0.001)], "pass"),
        ("roc_auc", [(0.1, 0.04), (0.0, 0.9), (0.0, 0.8)], "warn"),
    ],
)
def test_no_signal(metric, dummy, outcome):
    assert outcomes(metric=metric, dummy=dummy)["no-signal"] == outcome


@pytest.mark.parametrize("dummy", [(), [(-0.2, 0.001)]])
@pytest.mark.parametrize(("low", "outcome"), [(0.45, "warn"), (0.55, "pass")])
def test_with_no_dummy_or_a_perfect_one_the_rival_is_chance(dummy, low, outcome):
    found = outcomes(metric="recall", dummy=dummy, metrics={"roc_auc": Estimate(0.6, low, 0.8)})
    assert found["no-signal"] == outcome


@pytest.mark.parametrize(
    ("threshold", "counts", "outcome"),
    [
        (0.5, Counts(2, 1, 98, 899), "warn"),
        (0.5, Counts(100, 895, 0, 5), "warn"),
        (0.5, Counts(5, 2, 5, 9988), "pass"),
        (0.9, Counts(2, 1, 98, 899), "skip"),
    ],
)
def test_default_threshold(threshold, counts, outcome):
    assert outcomes(spec={"threshold": threshold}, counts=counts)["default-threshold"] == outcome


@pytest.mark.parametrize(
    ("floor", "high", "outcome"), [(0.9, 1.0, "warn"), (0.6, 0.55, "warn"), (0.6, 0.7, "pass")]
)
def test_unmet_floor(floor, high, outcome):
    rule = ThresholdRule(precision_at_least=floor)
    rows = as_predictions([0, 1, 1, 0], np.array([0.9, 0.8, 0.7, 0.1]), positive=1)
    metrics = MetricSet.of(Config(data={"path": "t", "target": "label"}, task="binary"))
    found = outcomes(
        spec={"threshold": rule},
        threshold_note=choose(rows, rule, metrics).note,
        metrics={"precision": Estimate(0.5, 0.4, high)},
    )
    assert found["unmet-floor"] == outcome
