"""Rows laid out in consecutive runs, so that many sets of rows are summed in one pass."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fourfold.stats.cached import cached

Array = NDArray[Any]
_WORTH_A_THREAD = 1 << 18


@dataclass(frozen=True)
class Segments:
    """A whole table is one segment. A segment may be empty.

    Sums start afresh in each segment, so a heavy one costs a light one no precision.
    """

    bounds: Array
    """Where each starts, and where the last ends."""

    @classmethod
    def of(cls, sizes: ArrayLike) -> "Segments":
        return cls(np.concatenate(([0], np.cumsum(sizes))))

    @property
    def count(self) -> int:
        return len(self.bounds) - 1

    @cached
    def sizes(self) -> Array:
        return np.asarray(self.bounds[1:] - self.bounds[:-1])

    @cached
    def slices(self) -> list[slice]:
        return [slice(start, end) for start, end in pairwise(self.bounds.tolist())]

    def each(self, values: Array) -> Array:
        """One value for each segment, made to broadcast over the rows."""
        return values if self.count == 1 else np.repeat(values, self.sizes)

    def cells(self, codes: Array, kinds: int) -> Array:
        """Each row's index into a flattened table with codes down and segments across."""
        if self.count == 1:
            return codes
        narrow = np.min_scalar_type(kinds * self.count)
        across = self.each(np.arange(self.count, dtype=narrow))
        return np.asarray(codes.astype(narrow) * self.count + across)

    def reduce(self, how: np.ufunc, values: Array) -> Array:
        """Along the last axis. An empty segment gives 0."""
        found, filled = np.zeros((*values.shape[:-1], self.count)), self.sizes.nonzero()[0]
        found[..., filled] = how.reduceat(values, self.bounds[filled], axis=-1, dtype=np.float64)
        return found

    def sum(self, values: Array) -> Array:
        return self.reduce(np.add, values)

    def tally(self, marks: Array) -> Array:
        """How many of each segment's values are not zero."""
        return np.array([np.count_nonzero(marks[at]) for at in self.slices])

    def dot(self, a: Array, b: Array) -> Array:
        return np.array([dot(a[at], b[at]) for at in self.slices])

    def accumulate(self, values: Array, step: int = 1) -> Array:
        """Running sums, in place: from each segment's start, or with a step of -1 from its end."""
        for at in self.slices:
            part = values[at][::step]
            np.add.accumulate(part, out=part)
        return values

    def sort(self, values: Array) -> None:
        for at in self.slices:
            _sort(values[at])

    def kept(self, marks: Array) -> "Segments":
        """The segments of the marked rows alone."""
        return Segments.of(self.tally(marks))


def _sort(values: Array) -> None:
    """Many values are parted at their median, so that two cores can take a half each."""
    if len(values) < _WORTH_A_THREAD:
        values.sort()
        return
    half = len(values) // 2
    values.partition(half)
    with ThreadPoolExecutor(1) as beside:
        lower = beside.submit(values[:half].sort)
        values[half:].sort()
        lower.result()


def dot(a: Array, b: Array) -> float:
    """The sum of products. BLAS would split it among threads, and so vary in its last bits."""
    return float(np.einsum("i,i->", a.ravel(), b.ravel(), dtype=np.float64))
