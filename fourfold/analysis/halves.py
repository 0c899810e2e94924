"""One half of the rows under one view: what is counted there, and what stands out."""

import math
from dataclasses import dataclass

import numpy as np

from fourfold.analysis.evidence import Signal, View
from fourfold.metrics.predictions import Array
from fourfold.stats.segments import dot

_BORNE_OUT = 0.3


@dataclass(frozen=True)
class Half:
    view: View
    rows: slice
    weight: Array
    """For each row of the half; 0 if it is set aside."""
    cluster: Array | None
    mass: Array
    """For each outcome, the sum of the weights."""
    squares: Array
    """For each outcome, the sum of the squared weights."""

    @classmethod
    def of(cls, view: View, rows: slice, weight: Array, cluster: Array | None) -> "Half":
        weight, cluster = weight[rows], None if cluster is None else cluster[rows]
        return cls(view, rows, weight, cluster, *_sums(view, view.outcome[rows], weight))

    def standing_out(self, signal: Signal, inside: Array) -> float:
        """By how many standard errors a slice's mean signal exceeds that of the other rows.

        The variance is the largest of what the model implies, what the rows show and what whole
        groups show, each taken as if the slice were like the rest. So a few rare events, one
        outlier or one group can never make a slice stand out.
        """
        inside, outcome, total = inside[self.rows], self.view.outcome[self.rows], self.mass.sum()
        if total == 0:
            return 0.0
        places = np.flatnonzero(inside)
        mass, squares = _sums(self.view, outcome[places], self.weight[places])
        share, centred = mass.sum() / total, signal.value - dot(self.mass, signal.value) / total
        # A row counts by its weight times 1 - share inside the slice, and times -share outside.
        levers = (1 - share) ** 2 * squares + share**2 * (self.squares - squares)
        if signal.variance is None:
            implied = levers.sum() * dot(self.mass, centred**2) / total
        else:
            implied = dot(levers, signal.variance)
        variance = max(implied, dot(levers, centred**2))
        if self.cluster is not None:
            sums = np.bincount(self.cluster, self.weight * (inside - share) * centred[outcome])
            variance = max(variance, dot(sums, sums))
        return dot(mass, centred) / math.sqrt(variance) if variance > 0 else 0.0

    def holds_shadow(self, signal: Signal, inside: Array) -> bool:
        if signal.uncorrected is None:
            return False
        inside = inside[self.rows]
        mass, _ = _sums(self.view, self.view.outcome[self.rows][inside], self.weight[inside])
        centred = signal.value - dot(self.mass, signal.value) / self.mass.sum()
        return bool(is_shadow(dot(mass, centred), dot(mass, signal.uncorrected)))


def is_shadow(bias: Array | float, uncorrected: Array | float) -> Array:
    """Whether the scores as they stand show little of a bias.

    A defect bends the calibration, and sound rows then look biased the other way.
    """
    return np.asarray(uncorrected * bias < _BORNE_OUT * bias**2)


def _sums(view: View, outcome: Array, weight: Array) -> tuple[Array, Array]:
    size = len(view.cell)
    return np.bincount(outcome, weight, size), np.bincount(outcome, weight * weight, size)
