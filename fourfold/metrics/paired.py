"""The difference between two models on the same rows."""

import math
from statistics import NormalDist

import numpy as np

from fourfold.faults import DataError
from fourfold.metrics.estimate import (
    FEW_RESAMPLES,
    ONE_UNIT,
    ROUNDING,
    is_one_unit,
    join_notes,
    read,
    resampled,
    spread,
)
from fourfold.metrics.metric import Influence, Metric
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.sample import Sample
from fourfold.records.performance import Comparison, Estimate
from fourfold.stats.intervals import Z, critical, two_sided_p, unseen_share
from fourfold.stats.variance import Spread

_IN_DOUBT = 3.0
"""Within so many standard errors, a difference is tested as if there were none."""
_FEW_CHANGES = (3, 12)
"""Between these numbers of changed rows, the normal approximation can beat the exact test."""


def paired(a: Predictions, b: Predictions, metric: Metric) -> Comparison:
    """The metric of `b` minus that of `a`, with its interval and two-sided p-value."""
    first, second = Sample(a), Sample(b)
    if first.rows != second.rows:
        raise DataError(f"Cannot pair {first.rows:,} rows with {second.rows:,}.")
    one, two = read(first, metric), read(second, metric)
    if one.value is None or two.value is None:
        note = one.note if one.value is None else two.note
        return Comparison(
            metric=metric.name, a=one.value, b=two.value, difference=Estimate(None, note=note)
        )
    gap, size = two.value - one.value, first.size
    rounding = ROUNDING * max(abs(one.value), abs(two.value))
    gap = gap if abs(gap) > rounding else 0.0
    found, note = None, None
    if is_one_unit(first):
        note = ONE_UNIT
    elif one.influence is None or two.influence is None:
        draws = resampled([first, second], metric)
        found, note = (None, FEW_RESAMPLES) if draws is None else (draws[1], None)
    else:
        with np.errstate(all="ignore"):
            influence = _difference(one.influence(), two.influence())
            found = _guarded(spread(first, influence), metric, gap, influence.size or size)
        note = influence.note
    if found is None or not math.isfinite(found.variance):
        return Comparison(
            metric=metric.name, a=one.value, b=two.value, difference=Estimate(gap, note=note)
        )
    if found.error > rounding:
        p_value = two_sided_p(gap / found.error, found.freedom)
    else:
        # The sign test: every independent row differs in the same way.
        units = size if first.clusters is None else first.clusters.effective
        found, p_value = Spread(0.0), min(0.5 ** (units - 1), 1.0) if gap else 1.0
        note = join_notes(note, "The difference is the same on every row.")
    half, span = critical(found.freedom) * found.error, metric.highest - metric.lowest
    return Comparison(
        metric=metric.name,
        a=one.value,
        b=two.value,
        difference=Estimate(gap, max(gap - half, -span), min(gap + half, span), note),
        standard_error=found.error,
        degrees_of_freedom=found.freedom,
        p_value=p_value,
    )


def _difference(a: Influence, b: Influence) -> Influence:
    return Influence(
        slope=b.by_row() - a.by_row(),
        size=min(a.size, b.size) or max(a.size, b.size),
        freedom=a.freedom,
        note=join_notes(a.note, b.note),
    )


def _guarded(found: Spread, metric: Metric, gap: float, size: float) -> Spread:
    """A handful of rows that differ, or none, understates how much a difference can vary."""
    least = (unseen_share(size) / Z) ** 2
    if metric.formula is not None:
        return Spread(max(_as_mcnemar(found.variance, gap, size), least), found.freedom)
    if metric.needs == "score" and found.error <= ROUNDING:
        return Spread(least, found.freedom)
    return found


def _as_mcnemar(variance: float, gap: float, size: float) -> float:
    """The variance that makes the test of a proportion McNemar's, and never bolder than exact.

    McNemar's variance supposes no difference, which would needlessly widen the interval of a
    plain one. So a gap beyond doubt adds no more than a gap at the edge of doubt.
    """
    if_equal = variance + gap**2 / size
    variance += min(gap**2, _IN_DOUBT**2 * if_equal) / size
    changed = max(if_equal * size**2, _FEW_CHANGES[0])
    if changed > _FEW_CHANGES[1]:
        return variance
    # If all changed rows moved the same way, the exact test would give 2 / 2**changed.
    return max(variance, (gap / NormalDist().inv_cdf(0.5**changed)) ** 2)
