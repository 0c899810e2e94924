"""What a change did to each metric, on the judged rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import mean
from typing import Literal

from fourfold.experiments.factors import Plan
from fourfold.metrics.estimate import counts, value
from fourfold.metrics.metric import Metric
from fourfold.metrics.paired import paired
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.registry import MetricSet
from fourfold.records.experiments import ChangedRows, Effect, Guard
from fourfold.records.performance import Comparison, Counts, Estimate
from fourfold.stats.intervals import critical, two_sided_p
from fourfold.stats.refits import with_refits
from fourfold.stats.variance import Spread

MARGIN_SHARE = 0.01
ROUNDING = 1e-9
"""A gain of exactly the margin, or a loss of exactly what a guard allows, stays on its side."""
_IN_EXCHANGE = (
    "precision",
    "recall",
    "f1",
    "accuracy",
    "cost",
    "roc_auc",
    "log_loss",
    "mae",
    "rmse",
)

Fits = Sequence[Predictions]
"""One model's predictions under each of its seeds, the declared seed first."""


@dataclass(frozen=True, kw_only=True)
class Trial:
    """A hypothesis that is measured and not yet judged."""

    plan: Plan
    effect: Effect
    margin: float | None
    rows: int
    of_decisions: bool = False
    """Whether the metric depends on the threshold."""
    positives: int = 0
    misses_floor: bool = False
    """Whether the changed model falls further short of its threshold rule's floor."""
    guards: tuple[Guard, ...] = ()
    worsened: tuple[Effect, ...] = ()
    baseline_counts: Counts | None = None
    counts: Counts | None = None
    changed_rows: ChangedRows = field(default_factory=ChangedRows)


def measure(plan: Plan, before: Fits, after: Fits, metrics: MetricSet, deciding: str) -> Trial:
    metric = metrics.get(plan.metric)
    found = effect(before, after, metric)
    others = [
        metrics.get(name)
        for name in dict.fromkeys((deciding, *_IN_EXCHANGE))
        if name in metrics and name != plan.metric and name not in plan.guard
    ]
    if not plan.retrains:
        others = [other for other in others if other.needs == "prediction"]
    trial = Trial(
        plan=plan,
        effect=found,
        margin=default_margin(found.baseline, metric) if plan.margin is None else plan.margin,
        rows=len(before[0]),
        of_decisions=metric.needs == "prediction",
        guards=tuple(
            _guard(effect(before, after, metrics.get(name)), allowed)
            for name, allowed in plan.guard.items()
        ),
        worsened=tuple(
            effect(before, after, other) for other in others if _worsens(before, after, other)
        ),
    )
    if metrics.task != "binary":
        return trial
    positives = int(before[0].label.sum())
    return replace(
        trial, positives=positives, baseline_counts=counts(before[0]), counts=counts(after[0])
    )


def effect(before: Fits, after: Fits, metric: Metric) -> Effect:
    """Each side stands at the mean of its fits, so that no lucky seed decides."""
    found = paired(before[0], after[0], metric)
    fits = [_values(side, metric) if len(side) > 1 else () for side in (before, after)]
    if found.a is not None and found.b is not None and any(len(set(side)) > 1 for side in fits):
        found = _over_seeds(found, fits[0] or (found.a,), fits[1] or (found.b,), metric)
    return Effect(
        metric=metric.name,
        higher_is_better=metric.higher_is_better,
        baseline=found.a,
        experiment=found.b,
        difference=found.difference,
        p_value=found.p_value,
        standard_error=found.standard_error,
        baseline_fits=fits[0],
        experiment_fits=fits[1],
    )


def gain(found: Effect) -> Estimate:
    """The difference, signed so that more is better."""
    change = found.difference
    if found.higher_is_better:
        return change
    low, middle, high = (None if x is None else -x for x in (change.high, change.value, change.low))
    return Estimate(middle, low, high, change.note)


def default_margin(baseline: float | None, metric: Metric) -> float | None:
    return None if baseline is None else MARGIN_SHARE * loss_of(baseline, metric)


def loss_of(figure: float, metric: Metric) -> float:
    """The way to the ideal; the figure itself, where no ideal is known."""
    return abs(figure - metric.ideal if math.isfinite(metric.ideal) else figure)


def _values(fits: Fits, metric: Metric) -> tuple[float, ...]:
    return tuple(found for one in fits if (found := value(one, metric)) is not None)


def _over_seeds(
    found: Comparison, before: Sequence[float], after: Sequence[float], metric: Metric
) -> Comparison:
    a, b, note = mean(before), mean(after), found.difference.note
    gap = b - a
    if found.standard_error is None:
        return replace(found, a=a, b=b, difference=Estimate(gap, note=note))
    of_rows = Spread(found.standard_error**2, found.degrees_of_freedom)
    spread = with_refits(of_rows, before, after)
    # Pooling can raise the degrees of freedom, but more doubt must never mean more certainty.
    parts = [part for part in (of_rows, spread) if part.variance]
    half = max(critical(part.freedom) * part.error for part in parts)
    span = metric.highest - metric.lowest
    return replace(
        found,
        a=a,
        b=b,
        difference=Estimate(gap, max(gap - half, -span), min(gap + half, span), note),
        standard_error=spread.error,
        p_value=max(two_sided_p(gap / part.error, part.freedom) for part in parts),
    )


def _worsens(before: Fits, after: Fits, metric: Metric) -> bool:
    old, new = _values(before, metric), _values(after, metric)
    if not (old and new) or math.isclose(mean(old), mean(new), rel_tol=ROUNDING):
        return False
    return (mean(new) < mean(old)) == metric.higher_is_better


def _guard(found: Effect, allowed: float) -> Guard:
    gained, floor = gain(found), -allowed * (1 + ROUNDING)
    outcome: Literal["held", "doubtful", "broken", "unmeasured"]
    if gained.value is None:
        outcome = "unmeasured"
    elif gained.value >= floor:
        outcome = "held"
    else:
        outcome = "broken" if gained.high is not None and gained.high < floor else "doubtful"
    return Guard(**vars(found), allowed=allowed, outcome=outcome)
