"""The most promising slice on each column and each pair of columns, from one count of cells."""

import math
from collections.abc import Container
from copy import copy
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from fourfold.analysis.bins import LEAST_ROWS, Binned
from fourfold.analysis.evidence import CELLS
from fourfold.analysis.halves import Half, is_shadow
from fourfold.metrics.predictions import Array
from fourfold.records.diagnosis import Condition, SliceKind
from fourfold.stats.segments import dot

LEAST_GAIN = -6.0
_STRIDE = 64
"""Room for the cells and for rows set aside. With two bins, a cell then fits in 16 bits."""
_MOST_PAIRED = 24
LARGEST_SHARE = 0.75
_SECOND_CONDITION = 0.85
"""Discounts a rule with two conditions, so that the second must earn its place."""
_ROUNDING = 1e-7
_FAVOUR_DENSE = {"wrong": 0.6, "hard": 2.0}
_SECOND_END = 5.0
"""What a range must gain by having two ends."""
_SHADOW_DISCOUNT = 0.6
_SURPRISE_DISCOUNT = 0.6
"""Beside a bias, which says more: a biased slice makes any slice that holds it surprising."""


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
    picks: tuple[int, ...]
    """Which condition of each column."""
    signal: int
    sign: int


class Tally:
    """The signals of the search rows, as means per cell."""

    def __init__(self, half: Half, weighted: bool) -> None:
        view = self.view = half.view
        mass = np.bincount(view.cell, half.mass, _STRIDE)
        self.total = float(mass.sum())
        self.weight = half.weight if weighted else None
        self.cell = view.cell.astype(np.uint16)[view.outcome[half.rows]]
        np.putmask(self.cell, half.weight == 0, CELLS)
        inflation = half.squares.sum() / self.total

        def means(values: Array) -> Array:
            sums = np.bincount(view.cell, half.mass * values, _STRIDE)
            return np.divide(sums, mass, out=np.zeros(_STRIDE), where=mass > 0)

        table, self.deviations = [(mass > 0).astype(float)], []
        for signal in view.signals:
            value = means(signal.value)
            value -= table[0] * dot(mass, value) / self.total
            self.deviations.append(math.sqrt(dot(mass, value**2) / self.total))
            implied = table[0] * self.deviations[-1] ** 2
            if signal.variance is not None:
                implied = means(signal.variance)
            # Half from the rows themselves, or a few rare events would top the list.
            table += [value, inflation * (implied + value**2) / 2]
        uncorrected = view.signals[0].uncorrected
        self.table = np.array([*table, table[1] if uncorrected is None else means(uncorrected)])

    def without(self, rows: Array) -> "Tally":
        """These rows count for no slice any more, but still among the rest."""
        fewer = copy(self)
        fewer.cell = self.cell.copy()
        np.putmask(fewer.cell, rows[: len(self.cell)], CELLS)
        return fewer

    def sums(self, columns: list[Binned]) -> Array:
        """Each row of the table summed over each slice that the columns' conditions make."""
        first, second = columns[0].covers, columns[1].covers if columns[1:] else np.ones((1, 1))
        shape = second.shape[1], first.shape[1]
        index = columns[0].codes * np.uint16(_STRIDE)
        if columns[1:]:
            index += columns[1].codes * np.uint16(_STRIDE * shape[1])
        index += self.cell
        counts = np.bincount(index, self.weight, math.prod(shape) * _STRIDE)
        by_bin = self.table @ counts.reshape(-1, _STRIDE).astype(float).T
        sums = first @ by_bin.reshape(-1, *shape).transpose(0, 2, 1) @ second.T
        return np.asarray(sums.reshape(len(sums), -1))


class Scanner:
    """Finds the best slice of each kind at a place."""

    def __init__(self, columns: list[Binned], tallies: list[Tally]) -> None:
        self.columns, self.tallies = columns, tallies
        self._single = math.log(sum(len(column.covers) for column in columns))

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

    def at(
        self, place: Place, kinds: Container[SliceKind] = ("wrong", "hard")
    ) -> dict[SliceKind, Candidate]:
        tally, columns = self.tallies[place.view], [self.columns[i] for i in place.columns]
        sums = tally.sums(columns)
        rows, rest = sums[0], 1 - sums[0] / tally.total
        sizable = (rows >= LEAST_ROWS) & (rest >= 1 - LARGEST_SHARE)
        discount, free = _SECOND_CONDITION ** (len(columns) - 1), 2 * len(columns) * self._single
        # Single columns are ranked however little they gain, to choose which of them to pair.
        least = max(0, LEAST_GAIN + free) / discount if columns[1:] else 0
        best: dict[SliceKind, Candidate] = {}
        for index, signal in enumerate(tally.view.signals):
            if (kind := signal.kind) not in kinds:
                continue
            value, variance = sums[1 + 2 * index], sums[2 + 2 * index] * rest
            size = np.abs(value) if signal.name == "bias" else value
            some = np.flatnonzero((size * np.abs(value) > least * variance) & sizable)
            some = some[variance[some] > 0]
            squared = value[some] ** 2 / variance[some]
            matters = squared >= signal.least_effect**2 * rows[some] * rest[some]
            some, squared = some[matters], squared[matters]
            if not len(some):
                continue
            if signal.name == "bias":
                shadows = is_shadow(value[some], sums[-1, some])
                squared[shadows] *= _SHADOW_DISCOUNT
            elif index and signal.name == "surprise":
                squared *= _SURPRISE_DISCOUNT
            picks = np.unravel_index(some, [len(column.covers) for column in columns])
            ends = sum(c.two_ended[pick] for c, pick in zip(columns, picks, strict=True))
            gains = discount * squared - free - _SECOND_END * ends
            # By z alone a huge slice wins for holding the defect, or for holding close calls.
            excess = np.abs(value[some]) / rows[some] / tally.deviations[index]
            gains *= np.where(gains > 0, excess ** _FAVOUR_DENSE[kind], 1)
            # Of equal slices the first is the simplest, whatever the last bits of their sums say.
            top = int(np.argmax(gains >= gains.max() - _ROUNDING))
            gain, sign = round(float(gains[top]), 5), int(np.sign(value[some[top]]))
            if kind not in best or gain > best[kind].gain:
                best[kind] = Candidate(gain, place, tuple(int(p[top]) for p in picks), index, sign)
        return best

    def conditions(self, candidate: Candidate) -> tuple[Condition, ...]:
        picked = zip(candidate.place.columns, candidate.picks, strict=True)
        return tuple(self.columns[column].condition(pick) for column, pick in picked)
