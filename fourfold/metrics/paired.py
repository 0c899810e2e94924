"""The difference between two models on the same rows."""

import math
from functools import partial
from statistics import NormalDist

import numpy as np

from fourfold.faults import DataError
from fourfold.metrics.estimate import ONE_UNIT, is_one_unit, join_notes, spreads
from fourfold.metrics.metric import ROUNDING, Influence, Metric, read
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.resampling import resampled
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
    first = Sample(a)
    second = first if b is a else Sample(b)
    if first.rows != second.rows:
        raise DataError(f"Cannot pair {first.rows:,} rows with {second.rows:,}.")
    one = read(first, metric)
    two = one if b is a else read(second, metric)
    (old,), (new,) = one.numbers(), two.numbers()
    compared = partial(Comparison, metric=metric.name, a=old, b=new)
    if old is None or new is None:
        return compared(difference=Estimate(None, note=(one if old is None else two).notes[0]))
    rounding, size = ROUNDING * max(abs(old), abs(new)), first.size.item()
    gap = new - old if abs(new - old) > rounding else 0.0
    found: Spread | None
    note: str | None
    if is_one_unit(first).item():
        found, note = None, ONE_UNIT
    elif one.influence is None or two.influence is None:
        _, found, note = resampled([first, second], metric)
    else:
        with np.errstate(all="ignore"):
            moved = one.influence()
            influence = _difference(moved, moved if b is a else two.influence(), first.rows)
            (found,) = spreads(first, influence)
        found = _guarded(found, metric, gap, influence.size.item() or size)
        note = influence.notes.get(0)
    if found is None or not math.isfinite(found.variance):
        return compared(difference=Estimate(gap, note=note))
    if found.error > rounding:
        p_value = two_sided_p(gap / found.error, found.freedom)
    else:
        # The sign test: every independent row differs in the same way.
        units = size if first.clusters is None else first.clusters.effective.item()
        found, p_value = Spread(0.0), min(0.5 ** (units - 1), 1.0) if gap else 1.0
        note = join_notes(note, "The difference is the same on every row.")
    half, span = critical(found.freedom) * found.error, metric.highest - metric.lowest
    return compared(
        difference=Estimate(gap, max(gap - half, -span), min(gap + half, span), note),
        standard_error=found.error,
        degrees_of_freedom=found.freedom,
        p_value=p_value,
    )


def _difference(a: Influence, b: Influence, rows: int) -> Influence:
    smaller = np.minimum(a.size, b.size)
    return Influence(
        slope=np.zeros(rows) if b is a else b.by_row() - a.by_row(),
        size=np.where(smaller, smaller, np.maximum(a.size, b.size)),
        freedom=a.freedom,
        notes=a.notes | b.notes,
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
