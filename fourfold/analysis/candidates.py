"""The most promising slice on each column and each pair of columns, from one count of cells."""

import math
from copy import copy
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fourfold.analysis.bins import LEAST_ROWS, MOST_BINS, Binned
from fourfold.analysis.evidence import CELLS, View
from fourfold.metrics.predictions import Array
from fourfold.records.diagnosis import Condition, SliceKind
from fourfold.stats.variance import dot

_STRIDE = 64
"""Room for the cells and for rows set aside. With two bins, a cell then fits in 16 bits."""
_MOST_PAIRED = 24
_LARGEST_SHARE = 0.75
_SECOND_CONDITION = 0.85
"""Discounts a rule with two conditions, so that the second must earn its place."""
_ROUNDING = 1e-7
_MIRROR_DISCOUNT = 0.8
"""A biased slice makes the rest look biased the other way. This favours the side that is off."""


@dataclass(frozen=True)
class Place:
    """Where to look: one view, and one or two binned columns."""

    view: int
    columns: tuple[int, ...]


@dataclass(frozen=True)
class Candidate:
    gain: float
    """The squared z-score, less what picking the best of so many such slices gives for free."""
    place: Place
    conditions: tuple[Condition, ...]
    signal: int
    sign: int


class Tally:
    """One view on the search rows that are still in play."""

    def __init__(self, view: View, weight: Array, weighted: bool) -> None:
        rows = len(weight)
        cell = view.cell[:rows].astype(np.intp)
        mass = np.bincount(cell, weight, _STRIDE)
        self.view, self.total = view, float(mass.sum())
        self.cell = np.where(weight > 0, view.cell[:rows], np.uint16(CELLS))
        self.weight = weight if weighted else None
        inflation = dot(weight, weight) / self.total

        def means(values: Array) -> Array:
            sums = np.bincount(cell, weight * values[:rows], _STRIDE)
            return np.divide(sums, mass, out=np.zeros(_STRIDE), where=mass > 0)

        table = [(mass > 0).astype(float)]
        for signal in view.signals:
            value = means(signal.value)
            value -= table[0] * dot(mass, value) / self.total
            implied = table[0] * dot(mass, value**2) / self.total
            if signal.variance is not None:
                implied = means(signal.variance)
            # Half from the rows themselves, or a few rare events would top the list.
            table += [value, inflation * (implied + value**2) / 2]
        uncorrected = view.signals[0].uncorrected
        table.append(table[1] if uncorrected is None else means(uncorrected))
        self.deviation = math.sqrt(dot(mass, value**2) / self.total) or 1.0
        """Of the last signal, which is the loss if the view has one."""
        self.table, self.uncorrected = np.array(table), dot(mass, table[-1])

    def without(self, rows: Array) -> "Tally":
        """These rows count for no slice any more, but still among the rest."""
        fewer = copy(self)
        fewer.cell = np.where(rows[: len(self.cell)], np.uint16(CELLS), self.cell)
        return fewer

    def sums(self, columns: list[Binned]) -> Array:
        """Each row of the table summed over each slice: an axis per column, by its conditions."""
        index = self.cell
        for column, stride in zip(columns, (_STRIDE, _STRIDE * MOST_BINS), strict=False):
            index = index + column.codes * np.uint16(stride)
        first, *rest = (column.covers for column in columns)
        second = rest[0] if rest else np.ones((1, 1))
        counts = np.bincount(index, self.weight, second.shape[1] * MOST_BINS * _STRIDE)
        used = counts.reshape(-1, MOST_BINS, _STRIDE)[:, : first.shape[1]].astype(float)
        by_bin = (used @ self.table.T).transpose(2, 1, 0)
        return np.asarray(first @ np.ascontiguousarray(by_bin) @ second.T)


class Scanner:
    """Finds the best slice of each kind at a place."""

    def __init__(self, columns: list[Binned], tallies: list[Tally]) -> None:
        self.columns, self.tallies = columns, tallies
        self._single = math.log(sum(len(column.conditions) for column in columns))

    def everywhere(self) -> list[tuple[SliceKind, Candidate]]:
        """At every column, and at every pair of the columns that do best alone."""
        found = []
        for view in range(len(self.tallies)):
            alone = [self.at(Place(view, (i,))) for i in range(len(self.columns))]
            gains = [max((one.gain for one in at.values()), default=-math.inf) for at in alone]
            paired = sorted(np.argsort(np.negative(gains), kind="stable")[:_MOST_PAIRED].tolist())
            together = [
                self.at(Place(view, (i, j)))
                for i, j in combinations(paired, 2)
                if self.columns[i].pairs_with(self.columns[j])
            ]
            found += [item for at in alone + together for item in at.items()]
        return found

    def at(self, place: Place) -> dict[SliceKind, Candidate]:
        tally, columns = self.tallies[place.view], [self.columns[i] for i in place.columns]
        sums = tally.sums(columns)
        width = sums.shape[2]
        sums = sums.reshape(len(sums), -1)
        rows, rest = sums[0], 1 - sums[0] / tally.total
        sizable = (rows >= LEAST_ROWS) & (rest * tally.total >= LEAST_ROWS)
        best: dict[SliceKind, Candidate] = {}
        for index, signal in enumerate(tally.view.signals):
            value, variance, kind = sums[1 + 2 * index], sums[2 + 2 * index], signal.kind
            allowed = sizable & (rest >= 1 - _LARGEST_SHARE) & (variance > 0)
            squared = np.divide(value**2, variance * rest, out=np.zeros_like(rows), where=allowed)
            squared *= squared >= signal.least_effect**2 * rows * rest
            if signal.name == "bias":
                mirrored = np.abs(sums[-1]) * rest < np.abs(tally.uncorrected - sums[-1]) * (
                    1 - rest
                )
                squared *= np.where(mirrored, _MIRROR_DISCOUNT, 1)
            else:
                squared *= value > 0
            gains = (
                squared * _SECOND_CONDITION ** (len(columns) - 1) - 2 * len(columns) * self._single
            )
            if kind == "hard":
                # By z alone the winner is a huge slice that says only where the classes meet.
                excess = np.divide(value, rows, out=np.zeros_like(rows), where=allowed)
                gains *= np.where(gains > 0, (excess / tally.deviation) ** 2, 1)
            # Of equal slices the first is the simplest, whatever the last bits of their sums say.
            top = int(np.argmax(gains >= gains.max() - _ROUNDING))
            gain = round(float(gains[top]), 5)
            if squared[top] > 0 and (kind not in best or gain > best[kind].gain):
                picked = zip(columns, divmod(top, width), strict=False)
                conditions = tuple(column.conditions[i] for column, i in picked)
                best[kind] = Candidate(gain, place, conditions, index, int(np.sign(value[top])))
        return best
