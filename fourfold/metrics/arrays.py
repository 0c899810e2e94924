"""`measure` and `compare`: a run's metrics, for lists, arrays and series."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike
from pydantic import ValidationError

from fourfold.config.metrics import Cost, Threshold, ThresholdRule
from fourfold.faults import ConfigError, DataError
from fourfold.metrics import vectors
from fourfold.metrics.decide import tune, unfit
from fourfold.metrics.inputs import read_predictions
from fourfold.metrics.long import long_table, slice_lines
from fourfold.metrics.measurement import Contrast, Measurement
from fourfold.metrics.metric import Metric
from fourfold.metrics.paired import paired
from fourfold.metrics.performance import performance_of
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.registry import MetricSet, default_metric
from fourfold.metrics.sample import Sample
from fourfold.metrics.scored import Scored
from fourfold.metrics.slices import slicing
from fourfold.metrics.thresholds import DEFAULT_THRESHOLD
from fourfold.records.table import Task
from fourfold.stats.bootstrap import fingerprints

Scores = ArrayLike | Mapping[Any, ArrayLike]
Label = str | int | float | bool
_HEAVIEST = 1e50
"""MCC multiplies four sums of weights, which must fit in a float."""


def measure(
    labels: ArrayLike,
    scores: Scores | None = None,
    positive: Label | None = None,
    threshold: float | Mapping[str, Any] = DEFAULT_THRESHOLD,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    intervals: bool = True,
    *,
    predictions: ArrayLike | None = None,
    metrics: Sequence[str] | None = None,
    slices: Scores | None = None,
    classes: Sequence[Label] | None = None,
    task: Task | None = None,
    beta: float | None = None,
    cost: Mapping[str, ArrayLike] | None = None,
    features: int | None = None,
) -> Measurement:
    """Every metric with its 95% interval: `measure(labels, scores)["f1"].low`.

    Args:
        labels: The truth for each row. Rows are matched by position.
        scores: Binary: a score that is higher for positives. Multiclass: a column for each class.
            Regression: the predicted values. Predicted labels are accepted too.
        positive: The positive label; not needed for 0/1, -1/1, true/false and yes/no.
        threshold: A number, or a rule such as `{"maximize": "f1"}`, which is cross-fitted.
        weights: Sampling weights.
        groups: Equal values mark rows that are not independent.
        intervals: False gives the values alone.
        predictions: Predicted labels. Beside scores, they decide the counts.
        metrics: The names to measure. Default: all of the task.
        slices: A column, or named columns, by whose combined values to measure as well.
        classes: The label of each score column. Default: its name, else the sorted labels.
        task: binary, multiclass or regression, where the arrays leave it open.
        beta: Adds `f_beta`.
        cost: Adds `cost`: `{"fp": 1, "fn": 5}`, each a number or one for each row.
        features: The model's number of inputs, for `adjusted_r2`.
    """
    if features is not None and features < 0:
        raise ConfigError(f"features must be 0 or more, not {features}.")
    rule = _threshold(threshold)
    found = as_predictions(
        labels, scores, positive, rule if isinstance(rule, float) else DEFAULT_THRESHOLD, weights,
        groups, predictions=predictions, classes=classes, task=task,
    )  # fmt: skip
    found, known = _configured(replace(found, features=features), rule, beta, cost)
    scored = _decided(found, rule, known, by_score=predictions is None)
    wanted = [metrics] if isinstance(metrics, str) else metrics
    chosen = list(known) if wanted is None else [known.get(name) for name in wanted]
    with ThreadPoolExecutor(1) as beside:
        sample = Sample(scored.predictions)
        by_slice = None
        if slices is not None:
            by_slice = beside.submit(_by_slice, scored.predictions, slices, chosen, intervals)
        performance = replace(
            performance_of(sample, chosen, intervals),
            threshold=scored.threshold,
            threshold_note=scored.threshold_note,
        )
    return Measurement(sample, performance, None if by_slice is None else by_slice.result())


def _by_slice(
    found: Predictions, slices: Scores, metrics: Sequence[Metric], intervals: bool
) -> pl.DataFrame:
    named = vectors.named_columns(slices) or {getattr(slices, "name", "") or "slice": slices}
    columns = ((n, vectors.series(n, v, len(found), complete=False)) for n, v in named.items())
    values = slicing(columns, len(found.classes))
    return long_table(slice_lines(found, ", ".join(named), values, metrics, intervals))


def compare(
    labels: ArrayLike,
    scores_a: Scores,
    scores_b: Scores,
    metric: str | None = None,
    positive: Label | None = None,
    groups: ArrayLike | None = None,
    *,
    threshold: float | Mapping[str, Any] = DEFAULT_THRESHOLD,
    weights: ArrayLike | None = None,
    classes: Sequence[Label] | None = None,
    task: Task | None = None,
    beta: float | None = None,
    cost: Mapping[str, ArrayLike] | None = None,
) -> Contrast:
    """Two models on the same rows: `.difference` is b - a with its interval, beside `.p_value`.

    `metric` defaults to roc_auc, macro f1 or rmse, by the task. The rest is as in `measure`.
    """
    rule = _threshold(threshold)
    fixed = rule if isinstance(rule, float) else DEFAULT_THRESHOLD
    read = partial(as_predictions, labels, positive=positive, classes=classes, task=task)
    a = read(scores_a, threshold=fixed, weights=weights, groups=groups, name="scores_a")
    b = read(scores_b, threshold=fixed, name="scores_b")
    if a.task != b.task:
        raise ConfigError(f"scores_a looks {a.task} and scores_b {b.task}. Pass task=.")
    a, known = _configured(a, rule, beta, cost)
    b = replace(b, weight=a.weight, cluster=a.cluster, cost_fp=a.cost_fp, cost_fn=a.cost_fn)
    a, b = (_decided(side, rule, known, by_score=True).predictions for side in (a, b))
    scored = a.score is not None and b.score is not None
    return Contrast(**vars(paired(a, b, known.get(metric or default_metric(a.task, scored)))))


def as_predictions(
    labels: ArrayLike,
    scores: Scores | None,
    positive: Label | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    weights: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    *,
    predictions: ArrayLike | None = None,
    classes: Sequence[Label] | None = None,
    task: Task | None = None,
    name: str = "scores",
) -> Predictions:
    """The arguments are those of `measure`; messages call the scores `name`."""
    found = read_predictions(
        labels, scores, predictions, positive=positive, threshold=threshold, classes=classes,
        task=task, name=name,
    )  # fmt: skip
    if weights is not None:
        weight = vectors.amounts("weights", weights, len(found))
        if not weight.any():
            raise DataError("weights: every weight is 0.")
        if not 1 / _HEAVIEST <= weight.max() <= _HEAVIEST:
            raise DataError(f"weights: the largest is {weight.max():g}. Scale them nearer to 1.")
        found = replace(found, weight=weight)
    if groups is not None:
        found = replace(found, cluster=vectors.codes("groups", groups, len(found)))
    return found


def _threshold(threshold: object) -> Threshold:
    if isinstance(threshold, int | float | np.number) and np.isfinite(threshold):
        return float(str(threshold)) if isinstance(threshold, np.floating) else float(threshold)
    try:
        return ThresholdRule.model_validate(threshold)
    except ValidationError:
        raise ConfigError(
            f"threshold: {threshold!r} is neither a number nor a rule such as "
            '{"maximize": "f1"}, {"cost": {"fp": 1, "fn": 5}}, {"recall_at_least": 0.9} or '
            '{"precision_at_least": 0.9}.'
        ) from None


def _configured(
    found: Predictions, rule: Threshold, beta: float | None, cost: Mapping[str, Any] | None
) -> tuple[Predictions, MetricSet]:
    if beta is not None and not 0 < beta < np.inf:
        raise ConfigError(f"beta must be more than 0, not {beta}.")
    if isinstance(rule, ThresholdRule) and rule.cost is not None:
        if cost is not None:
            raise ConfigError('Give the costs once: with cost=, use {"maximize": "cost"}.')
        cost = rule.cost.model_dump()
    if cost is None:
        return found, MetricSet(found.task, beta)
    if found.task != "binary" or not isinstance(cost, Mapping) or set(cost) != {"fp", "fn"}:
        raise ConfigError('cost is for two classes, and reads {"fp": 1, "fn": 5}.')
    fp, fn = (vectors.amounts(f"cost[{k!r}]", cost[k], len(found)) for k in ("fp", "fn"))
    columns = Cost(fp="cost_fp", fn="cost_fn")
    return replace(found, cost_fp=fp, cost_fn=fn), MetricSet(found.task, beta, columns)


def _decided(found: Predictions, rule: Threshold, known: MetricSet, by_score: bool) -> Scored:
    scored = Scored(rows=np.empty(0, dtype=np.intp), predictions=found, is_test=None)
    if found.task != "binary" or found.score is None or not by_score:
        if rule != DEFAULT_THRESHOLD:
            raise ConfigError("threshold is for binary scores that come without predictions.")
        return scored
    if isinstance(rule, float):
        return replace(scored, threshold=rule, threshold_note=unfit(found, rule))
    columns = [found.label, found.score, found.weight, found.cost_fp, found.cost_fn]
    return tune(scored, rule, known, lambda: fingerprints(c for c in columns if c is not None))
