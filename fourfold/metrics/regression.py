"""Metrics of predicted numbers."""

import numpy as np

from fourfold.metrics.metric import ROUNDING, Influence, Reading, centred, mean_of, nothing
from fourfold.metrics.predictions import Array
from fourfold.metrics.sample import Sample
from fourfold.stats.intervals import Z
from fourfold.stats.ordering import rising


def mae(sample: Sample) -> Reading:
    return mean_of(sample, np.abs(sample.error))


def mse(sample: Sample) -> Reading:
    return mean_of(sample, sample.error**2)


def rmse(sample: Sample) -> Reading:
    squares, each = sample.error**2, sample.segments.each
    mean = sample.mean(squares)
    root = np.sqrt(mean)
    twice = np.where(root, 2 * root, 1)
    return Reading(root, lambda: centred(sample, (squares - each(mean)) / each(twice)))


def bias(sample: Sample) -> Reading:
    return mean_of(sample, sample.error)


def mape(sample: Sample) -> Reading:
    actual = sample.predictions.label
    zeros = sample.segments.tally(actual == 0)
    found = mean_of(sample, np.abs(sample.error / actual))
    return found.unless(zeros, "The actual value is 0 in {:,} of the rows. See wape.", zeros)


def wape(sample: Sample) -> Reading:
    actual = sample.predictions.label
    found = _ratio_of_means(sample, np.abs(sample.error), np.abs(actual))
    return found.unless(sample.segments.tally(actual != 0) == 0, "Every actual value is 0.")


def r2(sample: Sample) -> Reading:
    return _unless_constant(_explained(sample, 1.0), sample)


def adjusted_r2(sample: Sample) -> Reading:
    features, rows = sample.predictions.features, sample.segments.sizes
    if features is None:
        return nothing(sample, "The model's number of features is unknown.")
    freedom = rows - 1.0 - features
    found = _explained(sample, sample.segments.each((rows - 1) / freedom))
    found = _unless_constant(found.noting(freedom > 0, f"Feature count: {features:,}."), sample)
    return found.unless(freedom <= 0, f"Too few rows for a feature count of {features:,}.")


def _explained(sample: Sample, penalty: Array | float) -> Reading:
    actual = sample.predictions.label
    deviations = (actual - sample.segments.each(sample.mean(actual))) ** 2
    return _ratio_of_means(sample, -penalty * sample.error**2, deviations, offset=1.0)


def _unless_constant(found: Reading, sample: Sample) -> Reading:
    actual = sample.predictions.label
    low, high = (sample.segments.reduce(end, actual) for end in (np.minimum, np.maximum))
    return found.unless(low == high, "Every actual value is the same.")


def _ratio_of_means(sample: Sample, top: Array, bottom: Array, offset: float = 0.0) -> Reading:
    scale, each = sample.mean(bottom), sample.segments.each
    ratio = sample.mean(top) / scale
    return Reading(
        offset + ratio, lambda: centred(sample, (top - each(ratio) * bottom) / each(scale))
    )


def median_ae(sample: Sample) -> Reading:
    misses, segments = np.abs(sample.error), sample.segments
    units = sample.size if sample.clusters is None else sample.clusters.effective
    reach = np.minimum(Z / 2 / np.sqrt(units), 0.5)
    low, median, high = _quantiles(sample, misses, 0.5 + np.outer(reach, (-1, 0, 1))).T

    def influence() -> Influence:
        """Woodruff's: the error of the share under the median, over the density there."""
        over = np.sign(misses - segments.each(median))
        over -= segments.each(sample.mean(over))
        # The farther side, since whole-number errors often move the median one way only.
        over *= segments.each(np.maximum(high - median, median - low) / (2 * reach))
        return centred(sample, over)

    return Reading(median, influence)


def _quantiles(sample: Sample, values: Array, shares: Array) -> Array:
    """`shares` has a row for each segment. One that falls between two values gives their mean."""
    if sample.weight is None:
        values, passed = values.copy(), np.ones(sample.rows)
        sample.segments.sort(values)
    else:
        order = rising(values, sample.segments)
        values, passed = values[order], sample.weight[order].astype(np.float64, copy=False)
    sample.segments.accumulate(passed)
    found = np.full(shares.shape, np.nan)
    for k in np.flatnonzero(sample.segments.sizes):
        at = sample.segments.slices[k]
        sides = np.add.outer([-ROUNDING, ROUNDING], shares[k]) * passed[at][-1]
        found[k] = values[at].take(passed[at].searchsorted(sides), mode="clip").sum(axis=0) / 2
    return found
