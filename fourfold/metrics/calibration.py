"""Metrics of probabilities: log loss, the Brier score and the expected calibration error."""

import math

import numpy as np

from fourfold.metrics.metric import Influence, Reading, mean_of
from fourfold.metrics.predictions import Array
from fourfold.metrics.sample import Sample
from fourfold.stats.codes import totals

BINS = 10
_EPSILON = float(np.finfo(np.float64).eps)


def _of_truth(sample: Sample) -> Array:
    """The probability that each row's true class was given, in a new array."""
    if sample.multiclass:
        chances = sample.score[np.arange(sample.rows), sample.predictions.label]
        return np.asarray(chances, dtype=np.float64)
    signed = np.subtract(sample.score, ~sample.positive, dtype=np.float64)
    return np.asarray(np.abs(signed, out=signed))


def log_loss(sample: Sample) -> Reading:
    chances = _of_truth(sample)
    hopeless = sample.segments.tally(chances < _EPSILON)
    np.maximum(chances, _EPSILON, out=chances)
    found = mean_of(sample, np.negative(np.log(chances, out=chances), out=chances))
    note = f"Rows whose true class was given no chance count {-math.log(_EPSILON):.0f} each"
    return found.noting(hopeless, note + ": {:,} here.", hopeless)


def brier(sample: Sample) -> Reading:
    if sample.multiclass:
        squares = np.einsum("ij,ij->i", sample.score, sample.score, dtype=np.float64)
        return mean_of(sample, squares - 2 * _of_truth(sample) + 1)
    gaps = np.subtract(sample.score, sample.positive, dtype=np.float64)
    return mean_of(sample, np.square(gaps, out=gaps))


def claims(sample: Sample) -> tuple[Array, Array, Array]:
    """Each row's claimed probability, whether it came true, and its bin of equal width.

    In multiclass the claim is that of the likeliest class.
    """
    if sample.multiclass:
        claimed = sample.score.max(axis=1)
        happened = sample.score.argmax(axis=1) == sample.predictions.label
    else:
        claimed, happened = sample.score, sample.positive
    bins = np.empty(sample.rows, dtype=np.int8)
    # In the scores' own precision, so that float32's 0.7 is in the bin that starts at 0.7.
    np.multiply(claimed, BINS, out=bins, casting="unsafe")
    bins -= bins == BINS
    return claimed, happened, bins


def ece(sample: Sample) -> Reading:
    claimed, happened, bins = claims(sample)
    misses, segments = np.subtract(claimed, happened, dtype=np.float64), sample.segments
    cells = segments.cells(bins, BINS)

    def by_bin(values: Array) -> Array:
        return totals(cells, BINS * segments.count, values).reshape(BINS, -1)

    gaps = by_bin(sample.weighted(misses)) / sample.total
    value = np.abs(gaps).sum(axis=0)

    def influence() -> Influence:
        noise = np.sqrt(by_bin(sample.weighted(misses) ** 2)) / sample.total
        slope = np.where(gaps < 0, -1.0, 1.0).ravel()[cells]
        slope *= misses
        slope -= segments.each(value)
        slope /= segments.each(sample.total)
        excess = list(map(_excess, np.abs(gaps).T.tolist(), noise.T.tolist()))
        return Influence(slope=slope, size=sample.size, excess=excess)

    return Reading(value, influence)


def _excess(gaps: list[float], noises: list[float]) -> tuple[float, float]:
    pairs = [(gap, noise) for gap, noise in zip(gaps, noises, strict=True) if noise]
    most = sum(_folded_excess(max(gap - noise, 0.0), noise) for gap, noise in pairs)
    return most, sum(_folded_excess(gap, noise) for gap, noise in pairs)


def _folded_excess(gap: float, noise: float) -> float:
    """What normal noise adds, on average, to the absolute value of a true gap."""
    z = gap / noise / math.sqrt(2)
    return noise * math.sqrt(2) * (math.exp(-z * z) / math.sqrt(math.pi) - z * math.erfc(z))
