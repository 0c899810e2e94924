"""Metrics of predicted numbers."""

import math
from dataclasses import replace

import numpy as np

from fourfold.metrics.metric import Influence, Reading, centred, mean_of
from fourfold.metrics.predictions import Array
from fourfold.metrics.sample import Sample
from fourfold.stats.intervals import Z

_ROUNDING = 1e-12


def mae(sample: Sample) -> Reading:
    return mean_of(sample, np.abs(sample.error))


def mse(sample: Sample) -> Reading:
    return mean_of(sample, sample.error**2)


def rmse(sample: Sample) -> Reading:
    squares = sample.error**2
    mean = sample.mean(squares)
    root = math.sqrt(mean)
    return Reading(root, lambda: centred(sample, (squares - mean) / (2 * root or 1)))


def bias(sample: Sample) -> Reading:
    return mean_of(sample, sample.error)


def mape(sample: Sample) -> Reading:
    actual = sample.predictions.label
    if zeros := sample.rows - np.count_nonzero(actual):
        return Reading(None, note=f"The actual value is 0 in {zeros:,} of the rows. See wape.")
    return mean_of(sample, np.abs(sample.error / actual))


def wape(sample: Sample) -> Reading:
    if not sample.predictions.label.any():
        return Reading(None, note="Every actual value is 0.")
    return _ratio_of_means(sample, np.abs(sample.error), np.abs(sample.predictions.label))


def r2(sample: Sample) -> Reading:
    return _explained(sample, 1.0)


def adjusted_r2(sample: Sample) -> Reading:
    features = sample.predictions.features
    if features is None:
        return Reading(None, note="The model's number of features is unknown.")
    if sample.rows <= features + 1:
        return Reading(None, note=f"Too few rows for a feature count of {features:,}.")
    reading = _explained(sample, (sample.rows - 1) / (sample.rows - features - 1))
    return replace(reading, note=reading.note or f"Feature count: {features:,}.")


def _explained(sample: Sample, penalty: float) -> Reading:
    actual = sample.predictions.label
    if actual.min() == actual.max():
        return Reading(None, note="Every actual value is the same.")
    deviations = np.subtract(actual, sample.mean(actual), dtype=np.float64) ** 2
    return _ratio_of_means(sample, -penalty * sample.error**2, deviations, offset=1.0)


def _ratio_of_means(sample: Sample, top: Array, bottom: Array, offset: float = 0.0) -> Reading:
    scale = sample.mean(bottom)
    ratio = sample.mean(top) / scale if scale else math.inf
    return Reading(offset + ratio, lambda: centred(sample, (top - ratio * bottom) / scale))


def median_ae(sample: Sample) -> Reading:
    misses = np.abs(sample.error)
    units = sample.size if sample.clusters is None else sample.clusters.effective
    reach = min(Z / 2 / math.sqrt(units), 0.5)
    low, median, high = _quantiles(misses, sample.weight, (0.5 - reach, 0.5, 0.5 + reach))

    def influence() -> Influence:
        """Woodruff's: the error of the share under the median, over the density there."""
        over = np.sign(misses - median)
        over -= sample.mean(over)
        # The farther side, since whole-number errors often move the median one way only.
        over *= max(high - median, median - low) / (2 * reach)
        return centred(sample, over)

    return Reading(median, influence)


def _quantiles(values: Array, weight: Array | None, shares: tuple[float, ...]) -> list[float]:
    """A share that falls between two values gives their mean."""
    if weight is None:
        return list(np.quantile(values, shares, method="averaged_inverted_cdf").tolist())
    order = np.argsort(values)
    passed = np.cumsum(weight[order])
    sides = np.add.outer([-_ROUNDING, _ROUNDING], shares) * passed[-1]
    return list(values[order.take(passed.searchsorted(sides), mode="clip")].mean(axis=0).tolist())
