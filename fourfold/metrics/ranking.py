"""Metrics of the order of the scores: ROC-AUC and average precision."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fourfold.metrics.metric import NO_POSITIVE, ONE_CLASS, Influence, Reading
from fourfold.metrics.predictions import Array
from fourfold.metrics.ranks import POSITIVE, TIED, UNDER, Ranks
from fourfold.metrics.sample import Sample
from fourfold.stats.segments import Segments

FEW_ROWS = 30
"""With fewer rows in a class, a ranking metric's interval cannot be relied on."""
_ROUGH = f"Under {FEW_ROWS} rows of a class: the interval is rough."
_FROM_TOP = -1

Reader = Callable[[Sample], Reading]
Binary = Callable[[Ranks], Reading]


def roc_auc(ranks: Ranks) -> Reading:
    (under, tied, hits), columns = ranks.mass, ranks.columns
    negatives, positives = _classes(ranks)

    def beaten() -> Array:
        """The negatives that each level outranks, a tie counting half."""
        passed = columns.accumulate(under + tied)
        passed -= tied / 2
        return passed

    value = _over_positives(ranks, beaten()) / positives / negatives

    def influence() -> Influence:
        """DeLong's placements."""
        sizes = ranks.size(POSITIVE), ranks.size(np.s_[:POSITIVE])
        slope = np.empty(ranks.shape)
        slope[UNDER] = hits
        columns.accumulate(slope[UNDER], _FROM_TOP)
        np.subtract(slope[UNDER], hits / 2, out=slope[TIED])
        slope[:POSITIVE] /= columns.each(positives)
        np.divide(beaten(), columns.each(negatives), out=slope[POSITIVE])
        slope -= columns.each(value)
        slope[POSITIVE] *= columns.each(_unbiased(sizes[0]) / positives)
        slope[:POSITIVE] *= columns.each(_unbiased(sizes[1]) / negatives)
        return Influence(slope=slope, cells=ranks, size=np.minimum(*sizes))

    return Reading(value, influence).unless((positives == 0) | (negatives == 0), ONE_CLASS)


def average_precision(ranks: Ranks) -> Reading:
    (under, tied, hits), columns = ranks.mass, ranks.columns
    negatives, positives = _classes(ranks)
    firsts, lasts = columns.bounds[:-1], columns.bounds[1:] - 1

    def flagged_and_precision() -> tuple[Array, Array]:
        flagged = hits + tied
        flagged[:-1] += under[1:]
        flagged[lasts] = 0
        columns.accumulate(flagged, _FROM_TOP)
        flagged[lasts] = 1
        found = columns.accumulate(hits.copy(), _FROM_TOP)
        return flagged, np.divide(found, flagged, out=found)

    value = _over_positives(ranks, flagged_and_precision()[1]) / positives

    def influence() -> Influence:
        # A row moves the precision at every level that flags it; a positive adds its own too.
        flagged, precision = flagged_and_precision()
        slope = np.empty(ranks.shape)
        lost, own = slope[TIED], slope[POSITIVE]
        pull = np.divide(hits, flagged, out=own)
        columns.accumulate(np.multiply(pull, precision, out=lost))
        columns.accumulate(own)
        lost *= -1
        own += lost
        own += precision
        own -= columns.each(value)
        slope[UNDER, 1:] = lost[:-1]
        slope[UNDER, firsts] = 0
        slope /= columns.each(positives)
        return Influence(slope=slope, cells=ranks, size=ranks.size(POSITIVE))

    found = Reading(value, influence).unless(negatives == 0, ONE_CLASS)
    return found.unless(positives == 0, NO_POSITIVE)


def _classes(ranks: Ranks) -> tuple[Array, Array]:
    """The weight of the negative rows, and of the positive."""
    under, tied, hits = ranks.by_segment(ranks.mass)
    return under + tied, hits


def _over_positives(ranks: Ranks, values: Array) -> Array:
    """Sums one value for each column, which is overwritten, over the positive rows."""
    values *= ranks.mass[POSITIVE]
    return ranks.by_segment(values)


def _unbiased(size: Array) -> Array:
    return np.where(size >= 2, np.sqrt(size / (size - 1)), 1.0)


def one_against_rest(binary: Binary, by_size: bool = False) -> Reader:
    """The mean over the classes that some row has: plain, or by their sizes."""

    def read(sample: Sample) -> Reading:
        if not sample.multiclass:
            return binary(sample.ranks)
        readings = {k: binary(one.ranks) for k, one in sample.by_class.items()}
        if not by_size:
            return _mean(sample, readings, sample.margins.actual > 0)
        mean = _mean(sample, readings, sample.margins.actual)
        leads = np.zeros_like(sample.margins.actual)
        leads[list(readings)] = [(r.value - mean.value) / sample.total for r in readings.values()]
        return _adjusted(mean, lambda slope: slope + leads.ravel()[_class_cells(sample)])

    return read


def roc_auc_ovo(sample: Sample) -> Reading:
    """Hand and Till's mean over pairs: one against the rest, once the classes weigh the same."""
    cells = _class_cells(sample)
    sizes = sample.margins.actual.ravel()[cells]
    balance = sample.weighted(1 / sizes)
    readings = {k: roc_auc(one.ranks.reweighted(balance)) for k, one in sample.by_class.items()}
    return _adjusted(
        _mean(sample, readings, sample.margins.actual > 0),
        lambda slope: (slope - np.bincount(cells, slope * balance)[cells]) / sizes,
    )


def roc_auc_micro(sample: Sample) -> Reading:
    """Every pair of a row and a class as one binary row."""
    positive = sample.predictions.label[:, None] == np.arange(sample.classes)
    weight = None if sample.weight is None else np.repeat(sample.weight, sample.classes)
    pairs = Segments(sample.segments.bounds * sample.classes)
    reading = roc_auc(Ranks(pairs, weight, positive.ravel(), sample.score.ravel()))
    return _adjusted(reading, lambda slope: slope.reshape(positive.shape).sum(axis=1))


def _class_cells(sample: Sample) -> Array:
    return sample.segments.cells(sample.predictions.label, sample.classes)


def per_fold(read: Reader) -> Reader:
    """Each fold has its own model, so only the scores within a fold can be ranked."""

    def averaged(sample: Sample) -> Reading:
        if sample.folds is None:
            return read(sample)
        (order, by_fold), folds = sample.by_fold, sample.folds.segments
        each = read(by_fold)
        usable = ~np.isnan(each.value)
        used = folds.tally(usable)
        mean = folds.sum(np.where(usable, each.value, 0)) / used

        def influence() -> Influence:
            part, rows = _influence(each), by_fold.segments
            lead = (each.value - folds.each(mean)) / by_fold.total
            slope = np.empty(sample.rows)
            slope[order] = np.where(rows.each(usable), part.by_row() + rows.each(lead), 0)
            slope /= sample.segments.each(used)
            return Influence(slope=slope, size=folds.sum(np.where(usable, part.size, 0)))

        left_out = folds.sizes - used
        note = "Leaves out folds that have only one class: {} of {}."
        found = Reading(mean, influence).noting(left_out, note, left_out, folds.sizes)
        return found.unless(used == 0, "No fold has rows of two classes.")

    return lambda sample: _with_caution(averaged(sample))


def _with_caution(reading: Reading) -> Reading:
    def influence() -> Influence:
        found = _influence(reading)
        few = np.flatnonzero(found.size < FEW_ROWS).tolist()
        return replace(found, notes=dict.fromkeys(few, _ROUGH))

    return replace(reading, influence=influence)


def _mean(sample: Sample, by_class: dict[int, Reading], weights: Array) -> Reading:
    """`weights` has classes down and segments across, and is 0 where a class has no rows."""
    each, shares = sample.segments.each, weights / weights.sum(axis=0)
    value = sum(np.where(shares[k], shares[k] * one.value, 0) for k, one in by_class.items())

    def influence() -> Influence:
        slope, inverse_size = np.zeros(sample.rows), np.zeros(sample.segments.count)
        for k, reading in by_class.items():
            part, present = _influence(reading), shares[k] > 0
            np.add(slope, each(shares[k]) * part.by_row(), out=slope, where=each(present))
            inverse_size += np.where(present, shares[k] ** 2 / part.size, 0)
        return Influence(slope=slope, size=1 / inverse_size)

    found = Reading(np.asarray(value), influence)
    return found.unless(np.count_nonzero(weights, axis=0) < 2, ONE_CLASS)


def _adjusted(reading: Reading, change: Callable[[Array], Array]) -> Reading:
    def influence() -> Influence:
        found = _influence(reading)
        return Influence(slope=change(found.by_row()), size=found.size)

    return replace(reading, influence=influence)


def _influence(reading: Reading) -> Influence:
    assert reading.influence is not None
    return reading.influence()
