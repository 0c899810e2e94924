"""Metrics of the confusion matrix.

Each is one formula. It gives the value, the value at every threshold, and, evaluated a tiny
imaginary step away, its own derivatives to full precision.
"""

from collections.abc import Callable

import numpy as np

from fourfold.metrics.cells import Confusion, Margins
from fourfold.metrics.metric import Formula, Influence, Reading, mean_of
from fourfold.metrics.predictions import Array
from fourfold.metrics.sample import Sample

_STEP = 1e-20
_CLASSES_AT_ONCE = 128

Basis = Callable[[Confusion], float]
"""The effective number of rows that a metric rests on."""
Remark = Callable[[Margins], tuple[bool, str] | None]
"""Whether a value stands, and why it is unusual or does not."""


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


def all_rows(table: Confusion) -> float:
    return table.size()


def flagged_rows(table: Confusion) -> float:
    return table.size(np.s_[:, 1])


def positive_rows(table: Confusion) -> float:
    return table.size(1)


def negative_rows(table: Confusion) -> float:
    return table.size(0)


def positive_or_flagged_rows(table: Confusion) -> float:
    return table.size(np.array([[False, True], [True, True]]))


def balanced_rows(table: Confusion) -> float:
    """For a mean over classes, which the smallest classes make unsure."""
    mass, squares = table.mass.sum(axis=1), table.squares.sum(axis=1)
    present = mass > 0
    return float(present.sum() ** 2 / (squares[present] / mass[present] / mass[present]).sum())


def no_remark(m: Margins) -> None:
    return None


def remark_precision(m: Margins) -> tuple[bool, str] | None:
    if m.actual[1] and not m.flagged[1]:
        return True, "The model flags no row, so precision is taken as 0."
    return remark_f_score(m)


def remark_f_score(m: Margins) -> tuple[bool, str] | None:
    return None if m.actual[1] or m.flagged[1] else (False, "No row is positive or flagged.")


def remark_recall(m: Margins) -> tuple[bool, str] | None:
    return None if m.actual[1] else (False, "No row is positive.")


def remark_specificity(m: Margins) -> tuple[bool, str] | None:
    return None if m.actual[0] else (False, "No row is negative.")


def remark_one_class(m: Margins) -> tuple[bool, str] | None:
    return None if np.count_nonzero(m.actual) > 1 else (False, "All rows are of one class.")


def remark_mcc(m: Margins) -> tuple[bool, str] | None:
    constant = np.count_nonzero(m.flagged) == 1
    return remark_one_class(m) or (
        (True, "The model gives every row one class, so MCC is taken as 0.") if constant else None
    )


def remark_average(m: Margins) -> tuple[bool, str] | None:
    if lacking := np.count_nonzero((m.actual > 0) != (m.flagged > 0)):
        return True, f"Classes that are never predicted, or never true, count as 0: {lacking} here."
    return None


def reader(formula: Formula, basis: Basis, remark: Remark) -> Callable[[Sample], Reading]:
    def read(sample: Sample) -> Reading:
        table, margins = sample.confusion, sample.margins
        stands, note = remark(margins) or (True, None)
        if not stands:
            return Reading(None, note=note)
        return Reading(
            float(formula(margins)),
            lambda: Influence(slope=_slopes(formula, margins), cells=table, size=basis(table)),
            note,
        )

    return read


def _slopes(formula: Formula, m: Margins) -> Array:
    """The derivative by each cell of the confusion matrix."""
    classes, step = len(m.hit), _STEP * m.actual.sum()
    flat = np.concatenate((m.hit, m.actual, m.flagged))
    found = []
    for start in range(0, len(flat), 3 * _CLASSES_AT_ONCE):
        steps = np.eye(len(flat), min(len(flat) - start, 3 * _CLASSES_AT_ONCE), -start) * step * 1j
        found.append(formula(Margins(*(flat[:, None] + steps).reshape(3, classes, -1))).imag / step)
    slopes = np.concatenate(found).reshape(3, classes)
    # A class that no row has, or none is given, has no rows to vary.
    hit, actual, flagged = slopes * (flat.reshape(3, classes) > 0)
    return np.asarray(np.diag(hit) + actual[:, None] + flagged)


def cost(sample: Sample) -> Reading:
    p = sample.predictions
    if p.cost_fp is None or p.cost_fn is None:
        return Reading(None, note="No costs are given.")
    wrong = p.label != p.prediction
    return mean_of(sample, np.where(sample.positive, p.cost_fn, p.cost_fp) * wrong)
