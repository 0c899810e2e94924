"""The variance of a figure that is, to first order, a sum of one term per row."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Spread:
    variance: float
    freedom: float | None = None
    """Degrees of freedom, when the variance rests on few units."""

    @property
    def error(self) -> float:
        return math.sqrt(self.variance)


@dataclass(frozen=True)
class Units:
    """Groups, blocks of time or folds: sets of rows that vary together."""

    code: Array
    """Each row's unit, from 0 with none left out."""
    count: int
    effective: float
    """The number of equally heavy units that would tell as much."""

    @classmethod
    def of(cls, codes: Array, weight: Array | None = None) -> "Units":
        if codes.min() < 0 or codes.max() > 4 * len(codes):
            codes = np.unique(codes, return_inverse=True)[1]
        codes = codes.astype(np.intp, copy=False)
        used = np.bincount(codes) > 0
        dense = codes if used.all() else (np.cumsum(used) - 1)[codes]
        return cls(dense, int(used.sum()), effective_size(np.bincount(dense, weight)))

    def between(self, terms: Array) -> float:
        """The variance of the sum of the terms, from how the units' sums differ."""
        sums = np.bincount(self.code, terms)
        return dot(sums, sums) * self.count / (self.count - 1)

    def with_leverage(self, terms: Array) -> Spread:
        """Like `between`, for units of which a few may hold most of the rows that matter.

        Such a unit pulls the value towards itself and so hides its own deviation. The correction
        follows Bell and McCaffrey, with a unit's share of the absolute terms as its leverage.
        """
        sums, pulls = np.bincount(self.code, terms), np.bincount(self.code, np.abs(terms))
        if not pulls.any():
            return Spread(0.0, max(self.effective - 1, 1.0))
        rest = np.maximum(1 - pulls / pulls.sum(), 1 / 2)
        return Spread(dot(sums, sums / rest), max(effective_size(pulls) - 1, 1.0))


def dot(a: Array, b: Array) -> float:
    """The sum of products. BLAS would split it among threads, and so vary in its last bits."""
    return float(np.einsum("i,i->", a.ravel(), b.ravel(), dtype=np.float64))


def effective_size(weight: Array) -> float:
    """Kish's effective sample size."""
    squares = dot(weight, weight)
    return float(weight.sum()) ** 2 / squares if squares else 0.0


def overlap_factor(folds: int) -> float:
    """Nadeau and Bengio's factor on a mean over folds, whose models share training rows."""
    return 1 + folds / (folds - 1)


def spread_of(terms: Array, clusters: Units | None, folds: Units | None) -> Spread:
    """The variance of a sum of centred terms.

    Few units can agree by chance, so a coarser unit never gives less variance than a finer one.
    """
    variance, freedom = dot(terms, terms), None
    if clusters is not None and clusters.count > 1:
        clustered = clusters.with_leverage(terms)
        variance, freedom = max(variance, clustered.variance), clustered.freedom
    if folds is not None and folds.count > 1:
        variance = max(variance, folds.between(terms) * overlap_factor(folds.count))
        freedom = folds.count - 1.0
    return Spread(variance, freedom)
