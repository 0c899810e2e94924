"""Metrics of the order of the scores: ROC-AUC and average precision."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fourfold.metrics.cells import POSITIVE, TIED, UNDER, Ranks
from fourfold.metrics.metric import Influence, Reading
from fourfold.metrics.predictions import Array
from fourfold.metrics.sample import Sample
from fourfold.stats.variance import dot

FEW_ROWS = 30
"""With fewer rows in a class, a ranking metric's interval cannot be relied on."""
_ONE_CLASS = Reading(None, note="All rows are of one class.")

Reader = Callable[[Sample], Reading]
Binary = Callable[[Ranks], Reading]


def roc_auc(ranks: Ranks) -> Reading:
    under, tied, hits = ranks.mass
    positives, negatives = float(hits.sum()), float(under.sum() + tied.sum())
    if not positives or not negatives:
        return _ONE_CLASS

    def beaten() -> Array:
        """The negatives that each level outranks, a tie counting half."""
        passed = np.cumsum(under + tied)
        passed -= tied / 2
        return passed

    value = dot(hits, beaten()) / positives / negatives

    def influence() -> Influence:
        """DeLong's placements."""
        sizes = ranks.size(POSITIVE), ranks.size(np.s_[:POSITIVE])
        slope = np.empty(ranks.shape)
        slope[UNDER] = _from_top(hits) / positives
        slope[TIED] = slope[UNDER] - hits / (2 * positives)
        slope[POSITIVE] = beaten() / negatives
        slope -= value
        slope[POSITIVE] *= _unbiased(sizes[0]) / positives
        slope[:POSITIVE] *= _unbiased(sizes[1]) / negatives
        return Influence(slope=slope, cells=ranks, size=min(sizes))

    return Reading(value, influence)


def average_precision(ranks: Ranks) -> Reading:
    under, tied, hits = ranks.mass
    positives = float(hits.sum())
    if not positives:
        return Reading(None, note="No row is positive.")
    if not under.any() and not tied.any():
        return _ONE_CLASS

    def flagged_and_precision() -> tuple[Array, Array]:
        reached = hits + tied
        reached[:-1] += under[1:]
        flagged = _from_top(reached)
        flagged[-1] = 1
        return flagged, _from_top(hits) / flagged

    value = dot(hits, flagged_and_precision()[1]) / positives

    def influence() -> Influence:
        # A row moves the precision at every level that flags it; a positive adds its own too.
        flagged, precision = flagged_and_precision()
        pull = np.divide(hits, flagged, out=flagged)
        slope = np.zeros(ranks.shape)
        lost, own = slope[TIED], slope[POSITIVE]
        np.cumsum(np.multiply(pull, precision, out=lost), out=lost)
        np.cumsum(pull, out=own)
        lost *= -1
        own += lost
        own += precision
        own -= value
        slope[UNDER, 1:] = lost[:-1]
        slope /= positives
        return Influence(slope=slope, cells=ranks, size=ranks.size(POSITIVE))

    return Reading(value, influence)


def _from_top(values: Array) -> Array:
    return values[::-1].cumsum()[::-1]


def _unbiased(size: float) -> float:
    return math.sqrt(size / (size - 1)) if size >= 2 else 1.0


def one_against_rest(binary: Binary, by_size: bool = False) -> Reader:
    """The mean over the classes that some row has: plain, or by their sizes."""

    def read(sample: Sample) -> Reading:
        if not sample.multiclass:
            return binary(sample.ranks)
        classes = sample.by_class
        if len(classes) < 2:
            return _ONE_CLASS
        shares = sample.margins.actual[list(classes)] / sample.total if by_size else None
        readings = [binary(one.ranks) for one in classes.values()]
        mean = _mean(readings, sample.rows, shares)
        if not by_size:
            return mean
        leads = np.zeros(sample.classes)
        leads[list(classes)] = [(_value(r) - _value(mean)) / sample.total for r in readings]
        return _adjusted(mean, lambda slope: slope + leads[sample.predictions.label])

    return read


def roc_auc_ovo(sample: Sample) -> Reading:
    """Hand and Till's mean over pairs: one against the rest, once the classes weigh the same."""
    if len(sample.by_class) < 2:
        return _ONE_CLASS
    label = sample.predictions.label
    sizes = sample.margins.actual[label]
    balance = sample.weighted(1 / sizes)
    readings = [roc_auc(one.ranks.reweighted(balance)) for one in sample.by_class.values()]
    return _adjusted(
        _mean(readings, sample.rows),
        lambda slope: (slope - np.bincount(label, slope * balance)[label]) / sizes,
    )


def roc_auc_micro(sample: Sample) -> Reading:
    """Every pair of a row and a class as one binary row."""
    positive = sample.predictions.label[:, None] == np.arange(sample.classes)
    weight = None if sample.weight is None else np.repeat(sample.weight, sample.classes)
    reading = roc_auc(Ranks(weight, positive.ravel(), sample.score.ravel()))
    return _adjusted(reading, lambda slope: slope.reshape(positive.shape).sum(axis=1))


def per_fold(read: Reader) -> Reader:
    """Each fold has its own model, so only the scores within a fold can be ranked."""

    def averaged(sample: Sample) -> Reading:
        if sample.folds is None or sample.folds.count < 2:
            return read(sample)
        every = [(place, fold, read(fold)) for place, fold in sample.by_fold]
        usable = [entry for entry in every if entry[2].value is not None]
        if not usable:
            return Reading(None, note="No fold has rows of two classes.")
        mean = math.fsum(_value(reading) for _, _, reading in usable) / len(usable)

        def influence() -> Influence:
            slope, size = np.zeros(sample.rows), 0.0
            for place, fold, reading in usable:
                part = _influence(reading)
                slope[place] = part.by_row() + (_value(reading) - mean) / fold.total
                size += part.size
            return Influence(slope=slope / len(usable), size=size)

        left_out = len(every) - len(usable)
        note = f"Leaves out folds that have only one class: {left_out} of {len(every)}."
        return Reading(mean, influence, note if left_out else None)

    return lambda sample: _with_caution(averaged(sample))


def _with_caution(reading: Reading) -> Reading:
    def influence() -> Influence:
        found = _influence(reading)
        if found.size >= FEW_ROWS:
            return found
        return replace(found, note=f"Under {FEW_ROWS} rows of a class: the interval is rough.")

    return reading if reading.value is None else Reading(reading.value, influence, reading.note)


def _mean(readings: list[Reading], rows: int, shares: Array | None = None) -> Reading:
    weights = np.full(len(readings), 1 / len(readings)) if shares is None else shares

    def influence() -> Influence:
        slope, inverse_size = np.zeros(rows), 0.0
        for reading, share in zip(readings, weights, strict=True):
            part = _influence(reading)
            slope += share * part.by_row()
            inverse_size += float(share) ** 2 / part.size
        return Influence(slope=slope, size=1 / inverse_size)

    return Reading(float(np.average([_value(r) for r in readings], weights=shares)), influence)


def _adjusted(reading: Reading, change: Callable[[Array], Array]) -> Reading:
    def influence() -> Influence:
        found = _influence(reading)
        return Influence(slope=change(found.by_row()), size=found.size)

    return replace(reading, influence=influence)


def _value(reading: Reading) -> float:
    assert reading.value is not None
    return reading.value


def _influence(reading: Reading) -> Influence:
    assert reading.influence is not None
    return reading.influence()
