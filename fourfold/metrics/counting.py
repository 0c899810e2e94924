"""Metrics of the confusion matrix.

Each is one formula. It gives the value, the value at every threshold, and, evaluated a tiny
imaginary step away, its own derivatives to full precision.
"""

from collections.abc import Callable

import numpy as np

from fourfold.metrics.cells import Confusion, Margins
from fourfold.metrics.metric import (
    NO_POSITIVE,
    ONE_CLASS,
    Formula,
    Influence,
    Reading,
    mean_of,
    nothing,
)
from fourfold.metrics.predictions import Array
from fourfold.metrics.sample import Sample

_STEP = 1e-20
_NUMBERS_AT_ONCE = 1 << 16

Basis = Callable[[Confusion], Array]
"""The effective number of rows that a metric rests on."""
Remark = Callable[[Reading, Margins], Reading]
"""Notes the values that are unusual, and takes out those that do not stand."""


def _ratio(top: Array, bottom: Array) -> Array:
    """Zero where there is nothing to divide by."""
    return top / (bottom + (bottom.real == 0))


def precision(m: Margins) -> Array:
    return _ratio(m.hit, m.flagged)


def recall(m: Margins) -> Array:
    return _ratio(m.hit, m.actual)


def specificity(m: Margins) -> Array:
    others = m.actual.sum(axis=0) - m.actual
    return _ratio(others - (m.flagged - m.hit), others)


def f_score(beta: float) -> Formula:
    return lambda m: _ratio((1 + beta**2) * m.hit, beta**2 * m.actual + m.flagged)


def accuracy(m: Margins) -> Array:
    return np.asarray(m.hit.sum(axis=0) / m.actual.sum(axis=0))


def balanced_accuracy(m: Margins) -> Array:
    return _average(recall(m), m.actual.real > 0)


def _beyond_chance(agreeing: Array, a: Array, b: Array) -> Array:
    return np.asarray(agreeing.sum(axis=0) * b.sum(axis=0) - (a * b).sum(axis=0))


def mcc(m: Margins) -> Array:
    actual, flagged = (_beyond_chance(side, side, side) for side in (m.actual, m.flagged))
    varies = np.count_nonzero(m.flagged.real, axis=0) > 1
    return _ratio(_beyond_chance(m.hit, m.actual, m.flagged) * varies, np.sqrt(actual * flagged))


def kappa(m: Margins) -> Array:
    most = _beyond_chance(m.actual, m.actual, m.flagged)
    return _ratio(_beyond_chance(m.hit, m.actual, m.flagged), most)


def _average(values: Array, weights: Array) -> Array:
    return np.asarray((values * weights).sum(axis=0) / weights.sum(axis=0))


def of_positive(per_class: Formula) -> Formula:
    return lambda m: per_class(m)[1]


def macro(per_class: Formula) -> Formula:
    """The mean over the classes that some row has or is given."""
    return lambda m: _average(per_class(m), (m.actual + m.flagged).real > 0)


def weighted(per_class: Formula) -> Formula:
    return lambda m: _average(per_class(m), m.actual)


def all_rows(table: Confusion) -> Array:
    return table.size()


def flagged_rows(table: Confusion) -> Array:
    return table.size(np.s_[:, 1])


def positive_rows(table: Confusion) -> Array:
    return table.size(1)


def negative_rows(table: Confusion) -> Array:
    return table.size(0)


def positive_or_flagged_rows(table: Confusion) -> Array:
    return table.size(np.array([[False, True], [True, True]]))


def balanced_rows(table: Confusion) -> Array:
    """For a mean over classes, which the smallest classes make unsure."""
    mass, squares = table.mass.sum(axis=1), table.squares.sum(axis=1)
    inverse_sizes = _ratio(_ratio(squares, mass), mass)
    return np.asarray(np.count_nonzero(mass, axis=0) ** 2 / inverse_sizes.sum(axis=0))


def no_remark(found: Reading, m: Margins) -> Reading:
    return found


def remark_precision(found: Reading, m: Margins) -> Reading:
    note = "The model flags no row, so precision is taken as 0."
    return remark_f_score(found.noting(m.flagged[1] == 0, note), m)


def remark_f_score(found: Reading, m: Margins) -> Reading:
    return found.unless(m.actual[1] + m.flagged[1] == 0, "No row is positive or flagged.")


def remark_recall(found: Reading, m: Margins) -> Reading:
    return found.unless(m.actual[1] == 0, NO_POSITIVE)


def remark_specificity(found: Reading, m: Margins) -> Reading:
    return found.unless(m.actual[0] == 0, "No row is negative.")


def remark_one_class(found: Reading, m: Margins) -> Reading:
    return found.unless(np.count_nonzero(m.actual, axis=0) < 2, ONE_CLASS)


def remark_mcc(found: Reading, m: Margins) -> Reading:
    note = "The model gives every row one class, so MCC is taken as 0."
    return remark_one_class(found.noting(np.count_nonzero(m.flagged, axis=0) == 1, note), m)


def remark_average(found: Reading, m: Margins) -> Reading:
    lacking = np.count_nonzero((m.actual > 0) != (m.flagged > 0), axis=0)
    note = "Classes that are never predicted, or never true, count as 0: {} here."
    return found.noting(lacking, note, lacking)


def reader(formula: Formula, basis: Basis, remark: Remark) -> Callable[[Sample], Reading]:
    def read(sample: Sample) -> Reading:
        table, margins = sample.confusion, sample.margins

        def influence() -> Influence:
            return Influence(slope=_slopes(formula, margins), cells=table, size=basis(table))

        return remark(Reading(formula(margins), influence), margins)

    return read


def _slopes(formula: Formula, m: Margins) -> Array:
    """The derivative by each cell of the confusion matrix."""
    (classes, segments), step = m.hit.shape, _STEP * m.actual.sum(axis=0)
    flat = np.concatenate((m.hit, m.actual, m.flagged))
    found, at_once = np.empty(flat.shape), max(_NUMBERS_AT_ONCE // flat.size, 1)
    for start in range(0, len(flat), at_once):
        # One copy of the margins for each that is nudged.
        nudged = np.arange(start, min(start + at_once, len(flat)))
        moved = np.repeat(flat[:, None].astype(np.complex128), len(nudged), axis=1)
        moved.imag[nudged, nudged - start] = step
        found[nudged] = formula(Margins(*moved.reshape(3, classes, -1, segments))).imag / step
    # A class that no row has, or none is given, has no rows to vary.
    hit, actual, flagged = (found * (flat > 0)).reshape(3, classes, segments)
    slopes: Array = actual[:, None] + flagged
    slopes[np.arange(classes), np.arange(classes)] += hit
    return slopes


def cost(sample: Sample) -> Reading:
    p = sample.predictions
    if p.cost_fp is None or p.cost_fn is None:
        return nothing(sample, "No costs are given.")
    wrong = p.label != p.prediction
    return mean_of(sample, np.where(sample.positive, p.cost_fn, p.cost_fp) * wrong)
