"""The threshold that a rule chooses on some rows."""

from dataclasses import dataclass, replace

import numpy as np

from fourfold.config.metrics import ThresholdRule
from fourfold.faults import ConfigError
from fourfold.metrics import counting
from fourfold.metrics.estimate import value
from fourfold.metrics.metric import ROUNDING, Metric
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.registry import MetricSet
from fourfold.metrics.sample import Sample
from fourfold.metrics.sweep import Sweep, flags

DEFAULT_THRESHOLD = 0.5
_OWN_METRIC_TRIALS = 200
_MOST_DIGITS = 17


@dataclass(frozen=True)
class Choice:
    threshold: float
    note: str | None = None
    """Why the rule could not be followed."""
    shortfall: float = 0.0
    """How far under the rule's floor it stays."""


def floor_of(rule: ThresholdRule) -> tuple[str, float] | None:
    """The metric that a rule puts a floor under, and the floor."""
    if rule.recall_at_least is not None:
        return "recall", rule.recall_at_least
    return None if rule.precision_at_least is None else ("precision", rule.precision_at_least)


def aim(rule: ThresholdRule) -> str:
    """What the rule is after, as it would follow "Chosen for"."""
    if floor := floor_of(rule):
        other = "precision" if floor[0] == "recall" else "recall"
        return f"the best {other} with {floor[0]} at least {floor[1]:g}"
    return "the least cost" if rule.maximize in (None, "cost") else f"the best {rule.maximize}"


def maximized(rule: ThresholdRule, metrics: MetricSet) -> Metric | None:
    metric = None if rule.maximize is None else metrics.get(rule.maximize)
    if metric is not None and metric.needs != "prediction":
        raise ConfigError(
            f"threshold.maximize: {metric.name} is the same at every threshold. "
            "Name a metric such as f1, mcc or balanced_accuracy."
        )
    return metric


def choose(predictions: Predictions, rule: ThresholdRule, metrics: MetricSet) -> Choice:
    """The costs to minimize are those of `predictions`. Of equals, the highest threshold wins."""
    metric, sample = maximized(rule, metrics), Sample(predictions)
    if sample.positive.all() or not sample.positive.any():
        why = f"The rows that choose the threshold lack a class, so it is {DEFAULT_THRESHOLD}."
        return Choice(DEFAULT_THRESHOLD, why)
    note, shortfall = None, 0.0
    if floor := floor_of(rule):
        sweep = Sweep.of(sample.ranks)
        merit = _above_floor(sweep, *floor)
        if (reached := float(merit.max())) < floor[1] - ROUNDING:
            shortfall = floor[1] - reached
            note = (
                f"No threshold reaches {floor[0]} {floor[1]:g} on the rows that choose it. "
                f"This one comes closest, with {_short_of(reached, floor[1])}."
            )
    elif metric is None or metric.name == "cost":
        p = sample.predictions
        assert p.cost_fp is not None and p.cost_fn is not None
        costs = sample.weighted(np.where(sample.positive, p.cost_fn, p.cost_fp))
        sweep = Sweep.of(replace(sample.ranks, weight=costs))
        merit = -(sweep.fp + sweep.fn)
    else:
        sweep = Sweep.of(sample.ranks)
        merit = sweep.values(metric.formula) if metric.formula else _tried(sample, sweep, metric)
    best = int(np.flatnonzero(_is_top(merit))[-1])
    return Choice(_threshold_at(sweep.thresholds, best, sample.probabilities), note, shortfall)


def _is_top(merit: Array) -> Array:
    top = merit.max()
    return np.asarray(merit >= top - ROUNDING * abs(top))


def _above_floor(sweep: Sweep, name: str, floor: float) -> Array:
    """The floored metric where the other is best within the floor, and -1 elsewhere."""
    precision = sweep.values(counting.of_positive(counting.precision))
    recall = sweep.values(counting.of_positive(counting.recall))
    held, free = (recall, precision) if name == "recall" else (precision, recall)
    allowed = held >= min(floor, held.max()) - ROUNDING
    return np.where(_is_top(np.where(allowed, free, -1)), held, -1)


def _short_of(reached: float, floor: float) -> str:
    """A value with enough digits to be seen to miss its floor."""
    texts = (f"{reached:.{count}g}" for count in range(3, _MOST_DIGITS + 1))
    return next(text for text in texts if float(text) < floor)


def missed_floor(judged: Predictions, rule: ThresholdRule, metrics: MetricSet) -> str | None:
    if floor := floor_of(rule):
        reached = value(judged, metrics.get(floor[0]))
        if reached is not None and reached < floor[1] - ROUNDING:
            return (
                f"On rows that did not choose it, {floor[0]} is {_short_of(reached, floor[1])}, "
                f"under the floor of {floor[1]:g}."
            )
    return None


def _tried(sample: Sample, sweep: Sweep, metric: Metric) -> Array:
    """A user's metric has no formula, so it is called at evenly spaced ranks of the scores."""
    merit = np.full(len(sweep.thresholds), -np.inf)
    for at in np.unique(np.linspace(0, len(merit) - 1, _OWN_METRIC_TRIALS).round().astype(int)):
        decided = flags(sample.score, float(sweep.thresholds[at])).view(np.int8)
        if (found := value(replace(sample.predictions, prediction=decided), metric)) is not None:
            merit[at] = found if metric.higher_is_better else -found
    if np.isinf(merit.max()):
        raise ConfigError(f"threshold.maximize: {metric.name} has no value at any threshold.")
    return merit


def _threshold_at(scores: Array, at: int, probabilities: bool) -> float:
    """A short number in the middle of the gap under `scores[at]`, where new rows will fall too."""
    if at == 0:
        return 0.0 if probabilities else float(str(scores[0]))
    if at == len(scores):
        above = float(np.nextafter(scores[-1], np.inf))
        return max(above, 1.0) if probabilities else above
    under, upper = float(scores[at - 1]), float(scores[at])
    middle = under / 2 + upper / 2
    for count in range(1, _MOST_DIGITS):
        short = float(f"{middle:.{count}g}")
        central = abs(short - middle) <= (upper - under) / 4
        if central and flags(scores[at - 1 : at + 1], short).tolist() == [False, True]:
            return short
    return upper
