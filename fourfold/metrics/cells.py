"""Rows gathered into cells, within which a metric cannot tell them apart."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fourfold.metrics.predictions import Array


@dataclass(frozen=True)
class Cells(ABC):
    weight: Array | None

    @property
    @abstractmethod
    def shape(self) -> tuple[int, int]: ...

    @abstractmethod
    def _locate(self) -> Array: ...

    @abstractmethod
    def _count(self) -> Array: ...

    @cached_property
    def of_row(self) -> Array:
        """Each row's cell, as an index into the flattened cells."""
        return self._locate()

    @cached_property
    def mass(self) -> Array:
        """Each cell's rows, or the sum of their weights."""
        return self._count() if self.weight is None else self.total(self.weight)

    @cached_property
    def squares(self) -> Array:
        """Each cell's sum of squared weights."""
        return self.mass if self.weight is None else self.total(self.weight**2)

    def total(self, values: Array | None) -> Array:
        height, width = self.shape
        return np.bincount(self.of_row, values, height * width).reshape(self.shape)

    def size(self, part: Any = ...) -> float:
        """The effective number of rows in the cells that this index picks."""
        squares = float(self.squares[part].sum())
        return float(self.mass[part].sum()) ** 2 / squares if squares else 0.0


@dataclass(frozen=True)
class Confusion(Cells):
    """True classes down, predicted classes across."""

    label: Array
    prediction: Array
    classes: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.classes, self.classes

    def _locate(self) -> Array:
        narrow = np.min_scalar_type(self.classes**2)
        return self.label.astype(narrow) * narrow.type(self.classes) + self.prediction.astype(
            narrow
        )

    def _count(self) -> Array:
        return self.total(None)


@dataclass(frozen=True)
class Margins:
    """Per class, along the first axis: the weight of right rows, true rows and predicted rows.

    Further axes hold many tables at once, such as one for each threshold.
    """

    hit: Array
    actual: Array
    flagged: Array

    @classmethod
    def of(cls, confusion: Array) -> "Margins":
        confusion = confusion.astype(np.float64)
        return cls(confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0))


UNDER, TIED, POSITIVE = 0, 1, 2


@dataclass(frozen=True)
class Ranks(Cells):
    """A column for each distinct score of a positive row, rising, and a last one for infinity.

    The three cells of a column hold the negatives under its score and over the one before, the
    negatives tied with it, and its positives. No ranking metric sees more than that.
    """

    positive: Array
    score: Array

    @cached_property
    def order(self) -> Array:
        return np.argsort(self.score)

    @cached_property
    def ordered(self) -> tuple[Array, Array]:
        """The scores, rising, and which are of positive rows. Of equals, negatives come first."""
        if not len(self.score) or self.score.min() >= 0:
            return _by_magnitude(self.score, self.positive)
        under = self.score < 0
        depths, negative = _by_magnitude(self.score[under], ~self.positive[under])
        heights, positive = _by_magnitude(self.score[~under], self.positive[~under])
        return np.append(-depths[::-1], heights), np.append(~negative[::-1], positive)

    @cached_property
    def counts(self) -> Array:
        """The number of rows in each cell."""
        scores, positive = self.ordered
        places = positive.nonzero()[0]
        levels = scores[places]
        bounds = run_starts(levels).nonzero()[0]
        first, level = places[bounds[:-1]], levels[bounds[:-1]]
        del places, levels
        counts = np.zeros((3, len(bounds)))
        under, tied, hits = counts
        np.subtract(bounds[1:], bounds[:-1], out=hits[:-1])
        if len(shared := (scores.take(first - 1, mode="clip") == level).nonzero()[0]):
            tied[shared] = first[shared] - scores.searchsorted(level[shared])
        under[:-1], under[-1] = first, len(scores)
        under[1:] -= first + hits[:-1]
        under -= tied
        return counts

    def reweighted(self, weight: Array) -> "Ranks":
        """The same rows under other weights, without sorting them again."""
        other = replace(self, weight=weight)
        vars(other).update(counts=self.counts, of_row=self.of_row)
        return other

    @property
    def shape(self) -> tuple[int, int]:
        return 3, self.counts.shape[1]

    def _count(self) -> Array:
        return self.counts

    def _locate(self) -> Array:
        under, tied, hits = self.counts.astype(np.intp)
        width, at_level = len(under), tied + hits
        ends = np.cumsum(under + at_level)[:-1]
        # Along the ordered rows, a level's start moves down a cell and its end up and across.
        steps = np.zeros(len(self.score) + 1, dtype=np.intp)
        steps[ends - at_level[:-1]] = width
        steps[ends] += 1 - width
        cells = np.empty(len(self.score), dtype=np.intp)
        cells[self.order] = np.cumsum(steps, out=steps)[:-1]
        cells += self.positive * width
        return cells


def _by_magnitude(values: Array, marks: Array) -> tuple[Array, Array]:
    """Sorts absolute values with a mark each, three times as fast as finding their order.

    A float's bits rise with its magnitude, and shifting its sign out makes room for the mark.
    """
    if values.dtype not in (np.float32, np.float64):
        values = values.astype(np.float64)
    bits: Array = values.view(np.uint32 if values.itemsize == 4 else np.uint64)
    keys = bits << 1
    keys |= marks
    keys.sort()
    marks = (keys.astype(np.uint8) & 1).view(np.bool_)
    keys >>= 1
    return keys.view(values.dtype), marks


def run_starts(ordered: Array) -> Array:
    """Marks the first of each run of equal values, and one place past the end."""
    marks = np.ones(len(ordered) + 1, dtype=np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=marks[1:-1])
    return marks
