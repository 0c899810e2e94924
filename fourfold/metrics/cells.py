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
    def ordered(self) -> Array:
        # Sorting values is three times as fast as finding the rows' order.
        return np.sort(self.score)

    @cached_property
    def levels(self) -> tuple[Array, Array]:
        """The positives' distinct scores, and the number of rows at each."""
        scores = np.compress(self.positive, self.score)
        scores.sort()
        starts = run_starts(scores)
        return scores[starts], np.diff(starts, append=len(scores))

    @cached_property
    def spans(self) -> tuple[Array, Array]:
        """Where each level's rows start and end in `ordered`."""
        levels, rows = self.levels
        start = self.ordered.searchsorted(levels)
        end = start + rows
        tied = np.flatnonzero(self.ordered.take(end, mode="clip") == levels)
        end[tied] = self.ordered.searchsorted(levels[tied], side="right")
        return start, end

    def reweighted(self, weight: Array) -> "Ranks":
        """The same rows under other weights, without sorting them again."""
        other = replace(self, weight=weight)
        vars(other).update(levels=self.levels, of_row=self.of_row)
        return other

    @property
    def shape(self) -> tuple[int, int]:
        return 3, len(self.levels[0]) + 1

    def _count(self) -> Array:
        (start, end), rows = self.spans, self.levels[1]
        counts = np.zeros(self.shape)
        counts[POSITIVE, :-1] = rows
        counts[TIED, :-1] = end - start - rows
        counts[UNDER, :-1], counts[UNDER, -1] = start, len(self.score)
        counts[UNDER, 1:] -= end
        return counts

    def _locate(self) -> Array:
        (start, end), width = self.spans, self.shape[1]
        # Along the ordered rows, a level's start moves down a cell and its end up and across.
        steps = np.zeros(len(self.score) + 1, dtype=np.intp)
        steps[start] = width
        steps[end] += 1 - width
        cells = np.empty(len(self.score), dtype=np.intp)
        cells[self.order] = np.cumsum(steps, out=steps)[:-1]
        cells += self.positive * width
        return cells


def run_starts(ordered: Array) -> Array:
    """Where each run of equal values starts."""
    changes = np.ones(len(ordered), dtype=np.bool_)
    np.not_equal(ordered[1:], ordered[:-1], out=changes[1:])
    return np.flatnonzero(changes)
