"""A metric's value and its 95% interval."""

import math
from collections.abc import Iterator

import numpy as np

from fourfold.metrics.metric import ROUNDING, Influence, Metric, Reading, read
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.resampling import resampled
from fourfold.metrics.sample import Sample
from fourfold.records.performance import Counts, Estimate
from fourfold.stats.intervals import (
    Bounds,
    Z,
    critical,
    on_log_scale,
    on_logit_scale,
    on_wilson_scale,
    unseen_share,
)
from fourfold.stats.variance import Spread, overlap_factor, spread_of

ONE_UNIT = "No interval: these rows are one independent observation."

Interval = tuple[Bounds | None, str | None]
"""The bounds, if there are any, and a note on them."""


def value(predictions: Predictions, metric: Metric) -> float | None:
    return read(Sample(predictions), metric).numbers()[0]


def estimate(predictions: Predictions, metric: Metric) -> Estimate:
    return estimate_on(Sample(predictions), metric)


def counts(predictions: Predictions) -> Counts:
    return counts_on(Sample(predictions))[0]


def counts_on(sample: Sample) -> list[Counts]:
    """One for each segment."""
    (tn, fp), (fn, tp) = sample.confusion.mass.tolist()
    return list(map(Counts, tp, fp, fn, tn))


def estimate_on(sample: Sample, metric: Metric, interval: bool = True) -> Estimate:
    (found,) = estimates_on(sample, metric, interval)
    return found


def estimates_on(sample: Sample, metric: Metric, interval: bool = True) -> list[Estimate]:
    """One for each segment."""
    reading = read(sample, metric)
    points, notes = reading.numbers(), reading.notes
    found = [Estimate(point, note=notes.get(k)) for k, point in enumerate(points)]
    points_by_segment = {k: point for k, point in enumerate(points) if point is not None}
    if not interval or not points_by_segment:
        return found
    highest = 1.0 if metric.name == "brier" and not sample.multiclass else metric.highest
    with np.errstate(all="ignore"):
        intervals = list(_intervals(sample, metric, reading, points_by_segment))
    for (k, point), (bounds, note) in zip(points_by_segment.items(), intervals, strict=True):
        low = high = None
        if bounds is not None and math.isfinite(sum(bounds)):
            low = min(max(bounds[0], metric.lowest), point)
            high = max(min(bounds[1], highest), point)
        elif bounds is not None:
            note = "No interval: the numbers are too large or too small."
        found[k] = Estimate(point, low, high, join_notes(notes.get(k), note))
    return found


def join_notes(*notes: str | None) -> str | None:
    return " ".join(dict.fromkeys(filter(None, notes))) or None


def is_one_unit(sample: Sample) -> Array:
    return (sample.segments.sizes if sample.clusters is None else sample.clusters.count) < 2


def spreads(sample: Sample, influence: Influence) -> list[Spread]:
    if influence.cells is not None and sample.clusters is None and sample.folds is None:
        return list(map(Spread, influence.cells.variance(influence.slope).tolist()))
    terms = sample.weighted(influence.by_row())
    variance, freedom = spread_of(terms, sample.segments, sample.clusters, sample.folds)
    if (among_rows := influence.freedom) is not None:
        independent = np.isinf(freedom)
        variance = np.where(independent, variance * (among_rows + 1) / among_rows, variance)
        freedom = np.where(independent, among_rows, freedom)
    return [
        Spread(one, None if math.isinf(degrees) else degrees)
        for one, degrees in zip(variance.tolist(), freedom.tolist(), strict=True)
    ]


def _intervals(
    sample: Sample, metric: Metric, reading: Reading, points: dict[int, float]
) -> Iterator[Interval]:
    """For each of the segments that have a value."""
    alone = is_one_unit(sample) & (sample.clusters is not None or metric.scale != "wilson")
    if reading.influence is None:
        yield (None, ONE_UNIT) if alone.item() else _percentiles(sample, metric, points[0])
        return
    influence = reading.influence()
    found, sizes = spreads(sample, influence), _independent(sample, influence.size).tolist()
    for k, point in points.items():
        edge = min(point - metric.lowest, metric.highest - point)
        rounding = ROUNDING * (1.0 if metric.bounded else abs(point))
        is_flat = found[k].error <= rounding or (edge <= rounding and metric.scale != "linear")
        if alone[k]:
            yield None, ONE_UNIT
        elif not is_flat:
            low, high = _on_scale(metric, point, found[k].error, critical(found[k].freedom))
            most, least = influence.excess[k] if influence.excess else (0.0, 0.0)
            yield (low - most, high - least), influence.notes.get(k)
        elif metric.bounded:
            yield _unseen(metric, point, sizes[k]), influence.notes.get(k)
        else:
            yield None, "No interval: the errors are too much alike to show how they vary."


def _on_scale(metric: Metric, point: float, error: float, reach: float) -> Bounds:
    if metric.scale == "linear":
        return point - reach * error, point + reach * error
    if metric.scale == "log":
        near, far = on_log_scale(abs(point - metric.ideal), error, reach)
        if metric.higher_is_better:
            return metric.ideal - far, metric.ideal - near
        return metric.ideal + near, metric.ideal + far
    span = metric.highest - metric.lowest
    scale = on_wilson_scale if metric.scale == "wilson" else on_logit_scale
    low, high = scale((point - metric.lowest) / span, error / span, reach)
    return metric.lowest + low * span, metric.lowest + high * span


def _independent(sample: Sample, size: Array) -> Array:
    """Where nothing shows how alike a group's rows are, each group counts once."""
    if sample.clusters is not None:
        size = np.minimum(size, sample.clusters.effective)
    return size if sample.folds is None else size / overlap_factor(sample.folds.count)


def _unseen(metric: Metric, point: float, size: float) -> Bounds:
    """No row differs from the others, yet a few unlike them may exist: Wilson's at 0 or 1."""
    share = unseen_share(size)
    return point - share * (point - metric.lowest), point + share * (metric.highest - point)


def _percentiles(sample: Sample, metric: Metric, point: float) -> Interval:
    deviations, spread, note = resampled([sample], metric)
    if spread is None:
        return None, note
    low, high = np.quantile(deviations, [0.025, 0.975]) * critical(spread.freedom) / Z + point
    if high - low <= ROUNDING * abs(point):
        return None, "No interval: the resamples give the same value."
    return (float(low), float(high)), note
