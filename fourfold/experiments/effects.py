"""What a change did to each metric, on the judged rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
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
    guards: tuple[Guard, ...] = ()
    worsened: tuple[Effect, ...] = ()
    baseline_counts: Counts | None = None
    counts: Counts | None = None
    changed_rows: ChangedRows = ChangedRows()


def measure(plan: Plan, before: Fits, after: Fits, metrics: MetricSet, deciding: str) -> Trial:
    metric = metrics.get(plan.metric)
    found = effect(before, after, metric)
    others = [
        metrics.get(name)
        for name in dict.fromkeys((deciding, *_IN_EXCHANGE))
        if name in metrics and name != plan.metric and name not in plan.guard
    ]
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
            effect(before, after, other) for other in others if _worsens(before[0], after[0], other)
        ),
    )
    if metrics.task != "binary":
        return trial
    positives = int(before[0].label.sum())
    return replace(
        trial, positives=positives, baseline_counts=counts(before[0]), counts=counts(after[0])
    )


def effect(before: Fits, after: Fits, metric: Metric) -> Effect:
    """Centred on the declared fits, which are the models that the user has and would get."""
    found = paired(before[0], after[0], metric)
    fits = [_values(side, metric) for side in (before, after)]
    found = _widened(found, fits)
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
    """A share of the way to the ideal; of the value itself, where no ideal is known."""
    if baseline is None:
        return None
    return MARGIN_SHARE * abs(baseline - metric.ideal if math.isfinite(metric.ideal) else baseline)


def _values(fits: Fits, metric: Metric) -> tuple[float, ...]:
    values = (value(one, metric) for one in fits) if len(fits) > 1 else ()
    return tuple(one for one in values if one is not None)


def _widened(found: Comparison, fits: list[tuple[float, ...]]) -> Comparison:
    gap, low, high = found.difference.value, found.difference.low, found.difference.high
    if gap is None or low is None or high is None or found.standard_error is None:
        return found
    of_rows = Spread(found.standard_error**2, found.degrees_of_freedom)
    spread = with_refits(of_rows, *fits)
    if spread == of_rows:
        return found
    # Pooling can raise the degrees of freedom, but more doubt must never mean more certainty.
    half = critical(spread.freedom) * spread.error
    return replace(
        found,
        difference=replace(found.difference, low=min(low, gap - half), high=max(high, gap + half)),
        standard_error=spread.error,
        p_value=max(found.p_value or 0.0, two_sided_p(gap / spread.error, spread.freedom)),
    )


def _worsens(before: Predictions, after: Predictions, metric: Metric) -> bool:
    if metric.needs != "prediction" and before.score is after.score:
        return False
    old, new = value(before, metric), value(after, metric)
    if old is None or new is None or math.isclose(old, new, rel_tol=ROUNDING):
        return False
    return (new < old) == metric.higher_is_better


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
