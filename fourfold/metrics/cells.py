"""Rows gathered into cells, within which a metric cannot tell them apart."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold.metrics.predictions import Array
from fourfold.stats.cached import cached
from fourfold.stats.codes import totals
from fourfold.stats.segments import Segments
from fourfold.stats.variance import kish


@dataclass(frozen=True)
class Cells(ABC):
    """Along the last axis, the cells of one segment follow those of another."""

    segments: Segments
    weight: Array | None

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]: ...

    @abstractmethod
    def by_segment(self, values: Array) -> Array:
        """Sums each segment's part of the last axis."""

    @abstractmethod
    def _locate(self) -> Array: ...

    @abstractmethod
    def _count(self) -> Array: ...

    @cached
    def of_row(self) -> Array:
        """Each row's cell, as an index into the flattened cells."""
        return self._locate()

    @cached
    def mass(self) -> Array:
        """Each cell's rows, or the sum of their weights."""
        return self._count() if self.weight is None else self.total(self.weight)

    @cached
    def squares(self) -> Array:
        """Each cell's sum of squared weights."""
        return self.mass if self.weight is None else self.total(self.weight**2)

    def total(self, values: Array | None) -> Array:
        return totals(self.of_row, math.prod(self.shape), values).reshape(self.shape)

    def size(self, part: Any = ...) -> Array:
        """The effective number of rows in the cells that this index picks."""
        sums = (self.by_segment(cells[part]) for cells in (self.mass, self.squares))
        return kish(*(one.reshape(-1, self.segments.count).sum(axis=0) for one in sums))

    def variance(self, slope: Array) -> Array:
        """Of a sum over independent rows, each of which adds its cell's slope."""
        slope, squares = (cells.reshape(-1, self.shape[-1]) for cells in (slope, self.squares))
        return self.by_segment(np.einsum("ij,ij,ij->j", slope, slope, squares))


@dataclass(frozen=True)
class Confusion(Cells):
    """By true class, then predicted class, then segment."""

    label: Array
    prediction: Array
    classes: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.classes, self.classes, self.segments.count

    def by_segment(self, values: Array) -> Array:
        return values

    def _locate(self) -> Array:
        pairs = self.label.astype(np.min_scalar_type(self.classes**2))
        pairs *= self.classes
        pairs += self.prediction.astype(pairs.dtype)
        return self.segments.cells(pairs, self.classes**2)

    def _count(self) -> Array:
        return self.total(None)


@dataclass(frozen=True)
class Margins:
    """Per class, along the first axis: the weight of right rows, true rows and predicted rows.

    Further axes hold many tables at once: one for each segment, or for each threshold.
    """

    hit: Array
    actual: Array
    flagged: Array

    @classmethod
    def of(cls, confusion: Array) -> "Margins":
        confusion = confusion.astype(np.float64)
        return cls(confusion.diagonal().T, confusion.sum(axis=1), confusion.sum(axis=0))
