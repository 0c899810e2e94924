"""A metric's value and its 95% interval."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold.metrics.metric import Influence, Metric, Reading
from fourfold.metrics.own import OwnMetricError
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.sample import Sample
from fourfold.records.performance import Counts, Estimate
from fourfold.stats import bootstrap
from fourfold.stats.intervals import (
    Bounds,
    Z,
    critical,
    on_log_scale,
    on_logit_scale,
    on_wilson_scale,
    unseen_share,
)
from fourfold.stats.variance import Spread, dot, overlap_factor, spread_of

ROUNDING = 1e-12
"""A relative difference this small comes from floating point, not from the rows."""
ONE_UNIT = "No interval: these rows are one independent observation."
FEW_RESAMPLES = "No interval: the metric has no value on most resamples."


def value(predictions: Predictions, metric: Metric) -> float | None:
    return read(Sample(predictions), metric).value


def estimate(predictions: Predictions, metric: Metric) -> Estimate:
    return estimate_on(Sample(predictions), metric)


def counts(predictions: Predictions) -> Counts:
    return counts_on(Sample(predictions))


def counts_on(sample: Sample) -> Counts:
    (tn, fp), (fn, tp) = sample.confusion.mass.tolist()
    return Counts(tp, fp, fn, tn)


def read(sample: Sample, metric: Metric) -> Reading:
    """The metric's reading, with a finite value or else a note."""
    if lack := metric.lacks(sample.predictions):
        return Reading(None, note=lack)
    if not sample.rows:
        return Reading(None, note="There are no rows, or all have weight 0.")
    if metric.needs == "probability" and not sample.probabilities:
        wanted = "that sum to 1" if sample.multiclass else "from 0 to 1"
        return Reading(None, note=f"Needs probabilities {wanted}, and the scores are not.")
    with np.errstate(all="ignore"):
        reading = metric.read(sample)
    if reading.value is None or not math.isfinite(reading.value):
        return Reading(None, note=reading.note or "The value is not a finite number.")
    inside = min(max(reading.value, metric.lowest), metric.highest) + 0.0
    return Reading(inside, reading.influence, reading.note)


def estimate_on(sample: Sample, metric: Metric, interval: bool = True) -> Estimate:
    reading = read(sample, metric)
    if reading.value is None or not interval:
        return Estimate(reading.value, note=reading.note)
    with np.errstate(all="ignore"):
        bounds, note = _interval(sample, metric, reading.value, reading)
    if bounds is not None and not math.isfinite(sum(bounds)):
        bounds, note = None, "No interval: the numbers are too large or too small."
    note = join_notes(reading.note, note)
    if bounds is None:
        return Estimate(reading.value, note=note)
    highest = 1.0 if metric.name == "brier" and not sample.multiclass else metric.highest
    low, high = max(bounds[0], metric.lowest), min(bounds[1], highest)
    return Estimate(reading.value, min(low, reading.value), max(high, reading.value), note)


def join_notes(*notes: str | None) -> str | None:
    return " ".join(dict.fromkeys(note for note in notes if note)) or None


def is_one_unit(sample: Sample) -> bool:
    return (sample.rows if sample.clusters is None else sample.clusters.count) < 2


def spread(sample: Sample, influence: Influence) -> Spread:
    if influence.cells is not None and sample.clusters is None and sample.folds is None:
        slope = influence.slope.ravel()
        variance = np.einsum("i,i,i->", slope, slope, influence.cells.squares.ravel())
        return Spread(float(variance))
    found = spread_of(sample.weighted(influence.by_row()), sample.clusters, sample.folds)
    if found.freedom is None and (freedom := influence.freedom) is not None:
        return Spread(found.variance * (freedom + 1) / freedom, freedom)
    return found


def _interval(
    sample: Sample, metric: Metric, point: float, reading: Reading
) -> tuple[Bounds | None, str | None]:
    if is_one_unit(sample) and (sample.clusters is not None or metric.scale != "wilson"):
        return None, ONE_UNIT
    if reading.influence is None:
        return _percentiles(sample, metric, point)
    influence = reading.influence()
    found = spread(sample, influence)
    reach = critical(found.freedom)
    edge = min(point - metric.lowest, metric.highest - point)
    rounding = ROUNDING * (1.0 if metric.bounded else abs(point))
    if found.error <= rounding or (edge <= rounding and metric.scale != "linear"):
        if not metric.bounded:
            return None, "No interval: the errors are too much alike to show how they vary."
        return _unseen(sample, metric, point, influence.size), influence.note
    low, high = _on_scale(metric, point, found.error, reach)
    return (low - influence.excess[0], high - influence.excess[1]), influence.note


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


def _unseen(sample: Sample, metric: Metric, point: float, size: float) -> Bounds:
    """No row differs from the others, yet a few unlike them may exist. This is Wilson's at 0 or 1.

    Nothing shows how alike a group's rows are, so each group counts once.
    """
    if sample.clusters is not None:
        size = min(size, sample.clusters.effective)
    if sample.folds is not None and sample.folds.count > 1:
        size /= overlap_factor(sample.folds.count)
    share = unseen_share(size)
    return point - share * (point - metric.lowest), point + share * (metric.highest - point)


def resampled(samples: Sequence[Sample], metric: Metric) -> tuple[Array, Spread] | None:
    """The metric's deviations on resamples of the rows; of two samples, those of b - a."""
    first = samples[0]
    columns = [first.predictions.label, first.weight]
    columns += [a for s in samples for a in (s.predictions.prediction, s.predictions.score)]
    prints = bootstrap.fingerprints(column for column in columns if column is not None)
    signs, draws = (-1, 1)[-len(samples) :], []
    for rows in bootstrap.resamples(prints, first.clusters):
        values = [_on_resample(sample.predictions.take(rows), metric) for sample in samples]
        draws.append(dot(np.array(values), np.array(signs)))
    finite = np.array([draw for draw in draws if math.isfinite(draw)])
    if 2 * len(finite) < len(draws):
        return None
    factor, freedom = bootstrap.drawn_share(first.rows, first.clusters), None
    if first.clusters is not None:
        factor *= first.clusters.count / (first.clusters.count - 1)
        freedom = max(first.clusters.effective - 1, 1.0)
    if first.folds is not None and first.folds.count > 1:
        factor *= overlap_factor(first.folds.count)
        freedom = first.folds.count - 1.0
    deviations = (finite - np.median(finite)) * math.sqrt(factor)
    return deviations, Spread(float(deviations.var(ddof=1)), freedom)


def _on_resample(predictions: Predictions, metric: Metric) -> float:
    try:
        found = value(replace(predictions, cluster=None, fold=None), metric)
    except OwnMetricError:
        return math.nan
    return math.nan if found is None else found


def _percentiles(sample: Sample, metric: Metric, point: float) -> tuple[Bounds | None, str | None]:
    if (found := resampled([sample], metric)) is None:
        return None, FEW_RESAMPLES
    deviations, scatter = found
    low, high = np.quantile(deviations, [0.025, 0.975]) * critical(scatter.freedom) / Z + point
    if high - low <= ROUNDING * abs(point):
        return None, "No interval: the resamples give the same value."
    return (float(low), float(high)), None
