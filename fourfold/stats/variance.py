"""The variance of a figure that is, to first order, a sum of one term per row."""

import math
from dataclasses import dataclass

import numpy as np

from fourfold.stats.codes import renumbered
from fourfold.stats.segments import Array, Segments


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
    """Groups, blocks of time or folds: sets of rows that vary together, within each segment."""

    code: Array
    """Each row's unit, from 0 with none left out."""
    segments: Segments
    """Of the units, which follow the order of the rows' segments."""
    effective: Array
    """For each segment, the number of equally heavy units that would tell as much."""

    @classmethod
    def of(cls, codes: Array, weight: Array | None = None, rows: Segments | None = None) -> "Units":
        code, values, sizes = renumbered(codes.astype(np.intp, copy=False))
        segments = Segments.of([len(values)])
        if rows is not None and rows.count > 1:
            firsts = np.arange(rows.count + 1) * len(values)
            code, values, sizes = renumbered(rows.each(firsts[:-1]) + code)
            segments = Segments(values.searchsorted(firsts))
        masses = sizes if weight is None else np.bincount(code, weight)
        return cls(code, segments, effective_size(masses, segments))

    @property
    def count(self) -> Array:
        return self.segments.sizes

    def between(self, terms: Array) -> tuple[Array, Array]:
        """The variance of the terms' sum from how the units' sums differ, and its freedom."""
        sums = np.bincount(self.code, terms)
        return self.segments.sum(sums * sums) * self.count / (self.count - 1), self.count - 1.0

    def with_leverage(self, terms: Array) -> tuple[Array, Array]:
        """Like `between`, for units of which a few may hold most of the rows that matter.

        Such a unit pulls the value towards itself and so hides its own deviation. The correction
        follows Bell and McCaffrey, with a unit's share of the absolute terms as its leverage.
        """
        sums, pulls = np.bincount(self.code, terms), np.bincount(self.code, np.abs(terms))
        pulled = self.segments.sum(pulls)
        rest = np.maximum(1 - pulls / self.segments.each(pulled + (pulled == 0)), 1 / 2)
        units = np.where(pulled == 0, self.effective, effective_size(pulls, self.segments))
        return self.segments.sum(sums * sums / rest), np.maximum(units - 1, 1.0)


def effective_size(weight: Array, segments: Segments) -> Array:
    """Kish's effective sample size."""
    return kish(segments.sum(weight), segments.dot(weight, weight))


def kish(total: Array, squares: Array) -> Array:
    """The same, from the sums of the weights and of their squares."""
    return np.asarray(np.square(total, dtype=np.float64) / (squares + (squares == 0)))


def overlap_factor(folds: Array) -> Array:
    """Nadeau and Bengio's factor on a mean over folds, whose models share training rows."""
    return np.where(folds > 1, 1 + folds / np.maximum(folds - 1, 1), 1.0)


def spread_of(
    terms: Array, rows: Segments, clusters: Units | None, folds: Units | None
) -> tuple[Array, Array]:
    """Each segment's variance of a sum of centred terms, and its freedom: infinite for rows.

    Few units can agree by chance, so a coarser unit never gives less variance than a finer one.
    """
    variance, freedom = rows.dot(terms, terms), np.full(rows.count, np.inf)

    def coarsen(units: Units, spread: tuple[Array, Array], factor: Array | int) -> None:
        several = units.count > 1
        np.maximum(variance, spread[0] * factor, out=variance, where=several)
        np.copyto(freedom, spread[1], where=several)

    if clusters is not None:
        coarsen(clusters, clusters.with_leverage(terms), 1)
    if folds is not None:
        coarsen(folds, folds.between(terms), overlap_factor(folds.count))
    return variance, freedom
