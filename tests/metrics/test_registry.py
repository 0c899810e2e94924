"""Invariants of every registered metric, with scikit-learn as the oracle."""

from dataclasses import astuple, replace
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from fourfold.config.metrics import Cost
from fourfold.config.root import Config
from fourfold.faults import ConfigError
from fourfold.metrics.estimate import estimate, value
from fourfold.metrics.metric import read
from fourfold.metrics.paired import paired
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.registry import METRICS, MetricSet
from fourfold.metrics.sample import Sample
from tests.metrics.samples import EVERY, IDS, TASKS, binary, sample

every_metric = pytest.mark.parametrize(("task", "metric"), EVERY, ids=IDS)


def decided(function, **options):
    return lambda p: function(p.label, p.prediction, sample_weight=p.weight, **options)


def averaged(function, **options):
    return lambda p: decided(
        function, average="binary" if p.task == "binary" else "macro", **options
    )(p)


def scored(function, **options):
    return lambda p: function(p.label, p.score, sample_weight=p.weight, **options)


def mean(terms):
    return lambda p: np.average(terms(p), weights=p.weight)


def specificity(p):
    tables = decided(sk.multilabel_confusion_matrix)(p)
    each = tables[:, 0, 0] / tables[:, 0].sum(axis=1)
    return each[1] if p.task == "binary" else each.mean()


def one_against_one(p):
    """scikit-learn's own refuses weights."""
    found = []
    for pair in combinations(range(len(p.classes)), 2):
        two = p.take(np.isin(p.label, pair))
        found += [
            sk.roc_auc_score(two.label == k, two.score[:, k], sample_weight=two.weight)
            for k in pair
        ]
    return np.mean(found)


def ece(p):
    weight = np.ones(len(p)) if p.weight is None else p.weight
    claim = p.score if p.task == "binary" else p.score.max(axis=1)
    true = p.label if p.task == "binary" else p.score.argmax(axis=1) == p.label
    bins = np.digitize(claim, np.arange(1, 10) / 10)
    return sum(abs((weight * (claim - true))[bins == b].sum()) for b in range(10)) / weight.sum()


ORACLES = {
    "accuracy": decided(sk.accuracy_score),
    "balanced_accuracy": decided(sk.balanced_accuracy_score),
    "precision": averaged(sk.precision_score),
    "recall": averaged(sk.recall_score),
    "specificity": specificity,
    "f1": averaged(sk.f1_score),
    "f_beta": averaged(sk.fbeta_score, beta=2),
    "mcc": decided(sk.matthews_corrcoef),
    "kappa": decided(sk.cohen_kappa_score),
    "cost": mean(
        lambda p: p.cost_fp * (p.prediction > p.label) + p.cost_fn * (p.prediction < p.label)
    ),
    "roc_auc": scored(sk.roc_auc_score, multi_class="ovr"),
    "roc_auc_micro": scored(sk.roc_auc_score, multi_class="ovr", average="micro"),
    "roc_auc_weighted": scored(sk.roc_auc_score, multi_class="ovr", average="weighted"),
    "roc_auc_ovo": one_against_one,
    "average_precision": scored(sk.average_precision_score),
    "log_loss": scored(sk.log_loss),
    "brier": scored(sk.brier_score_loss),
    "ece": ece,
    **{
        f"{name}_{average}": decided(getattr(sk, f"{name}_score"), average=average)
        for name in ("precision", "recall", "f1")
        for average in ("micro", "weighted")
    },
    "mae": decided(sk.mean_absolute_error),
    "mse": decided(sk.mean_squared_error),
    "rmse": decided(sk.root_mean_squared_error),
    "mape": decided(sk.mean_absolute_percentage_error),
    "wape": lambda p: decided(sk.mean_absolute_error)(p) / mean(lambda p: abs(p.label))(p),
    "median_ae": decided(sk.median_absolute_error),
    "bias": mean(lambda p: p.prediction - p.label),
    "r2": decided(sk.r2_score),
    "adjusted_r2": lambda p: 1 - (1 - decided(sk.r2_score)(p)) * (len(p) - 1) / (len(p) - 4),
}


def same(a, b):
    return np.allclose(*(np.array(astuple(e)[:3], float) for e in (a, b)), 1e-9, 0, equal_nan=True)


@every_metric
def test_equals_scikit_learn(task, metric):
    for weighted in (False, True):
        for tied in (False, True):
            p = sample(task, weighted=weighted, tied=tied)
            assert value(p, metric) == pytest.approx(ORACLES[metric.name](p), rel=1e-10)


def test_one_against_one_equals_scikit_learn():
    p = sample("multiclass", tied=True)
    expected = sk.roc_auc_score(p.label, p.score, multi_class="ovo")
    assert value(p, METRICS["roc_auc_ovo"]) == pytest.approx(expected)


@every_metric
def test_row_order_and_the_scale_of_weights_change_nothing(task, metric):
    p = replace(sample(task, weighted=True, tied=True), cluster=np.arange(120) // 3)
    shuffled = p.take(np.random.default_rng(1).permutation(len(p)))
    assert same(estimate(p, metric), estimate(shuffled, metric))
    assert same(estimate(p, metric), estimate(replace(p, weight=p.weight * 1e6), metric))


@every_metric
def test_equal_weights_and_rows_of_weight_zero_change_nothing(task, metric):
    p = sample(task, tied=True)
    kept = np.arange(len(p)) % 4 > 0
    assert same(estimate(replace(p, weight=kept * 0.3), metric), estimate(p.take(kept), metric))


@every_metric
def test_a_weight_of_two_is_a_repeated_row(task, metric):
    p, times = sample(task, tied=True), np.arange(120) % 3 + 1
    weighted = value(replace(p, weight=times * 1.0), metric)
    repeated = value(p.take(np.repeat(np.arange(120), times)), metric)
    # Adjusted R² counts the rows that were observed, whatever they weigh.
    assert (weighted == pytest.approx(repeated)) != (metric.name == "adjusted_r2")


@every_metric
def test_a_class_without_rows_changes_nothing(task, metric):
    p = sample(task)
    wider = p
    if task == "multiclass":
        score = np.insert(p.score, 0, 0, axis=1)
        moved = {"label": p.label + 1, "prediction": p.prediction + 1, "score": score}
        wider = replace(p, classes=("none", *p.classes), **moved)
    # The pooled ROC-AUC counts every score, and a column of zeros is all right answers.
    assert same(estimate(p, metric), estimate(wider, metric)) != (metric.name == "roc_auc_micro")


@pytest.mark.parametrize(("task", "metric"), [e for e in EVERY if e[1].name != "median_ae"])
def test_influence_is_the_derivative_by_a_rows_weight(task, metric):
    p = sample(task, rows=400, weighted=True, tied=True)
    slopes = read(Sample(p), metric).influence().by_row()
    for row in range(8):
        nudged = replace(p, weight=p.weight + 1e-5 * (np.arange(len(p)) == row))
        expected = (value(nudged, metric) - value(p, metric)) / 1e-5
        # ROC-AUC carries DeLong's n / (n - 1).
        slack = 0.02 * np.abs(slopes).mean() if "roc_auc" in metric.name else 1e-8
        assert slopes[row] == pytest.approx(expected, abs=slack, rel=1e-4)


@every_metric
def test_copies_of_a_row_in_one_group_are_no_new_evidence(task, metric):
    p = sample(task, rows=600)
    copies = replace(p, cluster=np.arange(600)).take(np.repeat(np.arange(600), 10))
    once, tenfold = estimate(p, metric), estimate(copies, metric)
    slack = 0.5 if metric.name in ("median_ae", "ece") else 0.02
    assert tenfold.high - tenfold.low == pytest.approx(once.high - once.low, rel=slack)


@every_metric
def test_a_model_does_not_differ_from_itself(task, metric):
    found = paired(sample(task), sample(task), metric)
    assert (found.difference.value, found.p_value) == (0, 1)


@st.composite
def odd_predictions(draw, task):
    rows = draw(st.integers(1, 9))

    def column(*choices):
        return np.array(draw(st.lists(st.sampled_from(choices), min_size=rows, max_size=rows)))

    def maybe(*choices):
        return column(*choices) if draw(st.booleans()) else None

    design = {"weight": maybe(0, 0.1, 1, 1e6), "cluster": maybe(3, 7, 90), "fold": maybe(0, 1)}
    make = partial(Predictions, task=task, features=1, **design)
    if task == "regression":
        label = column(0.0, -1.0, 0.1, 1e12)
        return [make(label=label, prediction=column(0.0, 0.1, 5.0)) for _ in range(2)]
    if task == "binary":
        label = column(0, 1)
        return [binary(label, column(0.0, 0.3, 0.5, 1.0), **design) for _ in range(2)]
    label, rows_of = column(0, 1, 2), np.array([[1, 0, 0], [0.2, 0.5, 0.3], [0.1, 0.1, 0.8]])
    picks = [column(0, 1, 2) for _ in range(2)]
    return [make(classes=tuple("abc"), label=label, prediction=k, score=rows_of[k]) for k in picks]


@pytest.mark.parametrize("task", TASKS)
@given(data=st.data())
def test_any_rows_give_a_sound_interval_or_a_note(task, data):
    a, b = data.draw(odd_predictions(task))
    for metric in MetricSet(task):
        one = estimate(a, metric)
        if one.low is None:
            assert one.note
        else:
            assert metric.lowest <= one.low <= one.value <= one.high <= metric.highest
            assert one.low < one.high
        found = paired(a, b, metric)
        if found.p_value is None:
            assert found.difference.note
        else:
            assert 0 <= found.p_value <= 1
            assert found.difference.low <= found.difference.value <= found.difference.high


def config(**keys):
    return Config.model_validate({"task": "binary", "data": {"path": "x", "target": "y"}, **keys})


def test_f_beta_and_cost_appear_when_configured():
    assert not {"f_beta", "cost"} & {metric.name for metric in MetricSet.of(config())}
    found = MetricSet.of(config(beta=2, threshold={"cost": {"fp": 1, "fn": 5}}))
    assert {"f_beta", "cost"} <= {metric.name for metric in found}
    both = config(cost={"fp": 2, "fn": 3}, threshold={"cost": {"fp": 1, "fn": 5}})
    assert MetricSet.of(both).cost == Cost(fp=2, fn=3)


@pytest.mark.parametrize(
    ("name", "says"), [("roc_acu", "roc_auc"), ("rmse", "binary task"), ("f_beta", "beta: 2")]
)
def test_a_wrong_name_is_explained(name, says):
    with pytest.raises(ConfigError, match=says):
        MetricSet("binary").get(name)


def test_the_docs_list_every_metric():
    page = (Path(__file__).parents[2] / "docs" / "metrics.md").read_text(encoding="utf-8")
    assert [name for name in METRICS if f"`{name}`" not in page] == []
