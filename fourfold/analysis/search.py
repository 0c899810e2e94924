"""Slices picked greedily on one half of the rows and tested on the other."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from fourfold.analysis.bins import LEAST_ROWS, Binned
from fourfold.analysis.candidates import LEAST_GAIN, Candidate, Scanner, Tally
from fourfold.analysis.evidence import evidence
from fourfold.analysis.halves import Half
from fourfold.metrics.predictions import Array, Predictions
from fourfold.records.diagnosis import Condition, SliceKind
from fourfold.stats.intervals import two_sided_p
from fourfold.stats.multiplicity import benjamini_hochberg
from fourfold.stats.variance import Units

FALSE_DISCOVERY_RATE = 0.05
_MOST_SLICES: dict[SliceKind, int] = {"wrong": 8, "hard": 3}
_LEAST_Z = 2.5
"""A slice that stands out less than this on the rows that suggested it is not worth a test."""
_MOST_TRIES = 30

Picker = Callable[[tuple[Condition, ...]], Array]


@dataclass(frozen=True)
class Found:
    conditions: tuple[Condition, ...]
    kind: SliceKind
    signal: str
    sign: int
    of_class: int | None
    inside: Array
    q_value: float


def search(
    predictions: Predictions, searched: int, columns: list[Binned], pick: Picker
) -> list[Found]:
    """The confirmed slices, `wrong` before `hard`.

    The first `searched` rows suggest slices, and `columns` holds only those; the other rows test
    them. `pick` says which of all rows meet some conditions.
    """
    return _Search(predictions, searched, columns, pick).run()


class _Search:
    def __init__(
        self, predictions: Predictions, searched: int, columns: list[Binned], pick: Picker
    ) -> None:
        weight, cluster = predictions.weight, predictions.cluster
        self.weighted = weight is not None
        self.weight = np.ones(len(predictions)) if weight is None else weight / weight.mean()
        self.cluster = None if cluster is None else Units.of(cluster).code
        self.first, self.second = slice(searched), slice(searched, None)
        self.columns, self.pick, self.evidence = columns, pick, evidence(predictions)
        self._play(np.ones(len(predictions), dtype=bool))
        self.at_first = self.halves

    def _play(self, rows: Array) -> None:
        """Go on with these rows alone, and measure anew what is off everywhere."""
        self.rows, weight = rows, self.weight * rows
        self.halves = [
            [Half.of(view, half, weight, self.cluster) for half in (self.first, self.second)]
            for view in self.evidence(weight)
        ]
        tallies = [Tally(first, self.weighted) for first, _ in self.halves]
        self.scanner = Scanner(self.columns, tallies)

    def _set_aside(self, found: Found) -> None:
        if found.kind == "wrong":
            self._play(self.rows & ~found.inside)
            return
        # A later hard slice must beat all rows, and not only the easy ones that are left.
        self.rows = self.rows & ~found.inside
        tallies = [tally.without(found.inside) for tally in self.scanner.tallies]
        self.scanner = Scanner(self.columns, tallies)

    def run(self) -> list[Found]:
        promising = self.scanner.everywhere()
        confirmed: list[Found] = []
        for kind in _MOST_SLICES:
            tested = self._take(kind, [one for its_kind, one in promising if its_kind == kind])
            # Each kind has its own control, or real hard slices would let false wrong ones in.
            q_values = benjamini_hochberg([one.q_value for one in tested]).tolist()
            confirmed += [
                replace(one, q_value=q)
                for one, q in zip(tested, q_values, strict=True)
                if q <= FALSE_DISCOVERY_RATE
            ]
            if kind == "wrong" and any(q > FALSE_DISCOVERY_RATE for q in q_values):
                taken = sum((one.inside for one in confirmed), np.zeros_like(self.rows))
                self._play(~taken)
        return confirmed

    def _take(self, kind: SliceKind, promising: list[Candidate]) -> list[Found]:
        """Slices with their p-values. Each one's rows leave play, so one defect shows once.

        Taking rows away seldom raises a gain, so a place is scanned again only when its old gain
        comes to the top.
        """
        turn = count()
        heap: list[tuple[float, int, Candidate, Scanner | None]]
        heap = sorted((-one.gain, next(turn), one, None) for one in promising)
        tested: list[Found] = []
        tries = 0
        while heap and -heap[0][0] > LEAST_GAIN and tries < _MOST_TRIES:
            _, _, candidate, scanned_by = heapq.heappop(heap)
            if scanned_by is self.scanner:
                tries += 1
                if (found := self._test(kind, candidate)) is None:
                    continue
                tested.append(found)
                self._set_aside(found)
                if len(tested) == _MOST_SLICES[kind]:
                    break
            if fresh := self.scanner.at(candidate.place, [kind]).get(kind):
                heapq.heappush(heap, (-fresh.gain, next(turn), fresh, self.scanner))
        return tested

    def _test(self, kind: SliceKind, candidate: Candidate) -> Found | None:
        conditions = self.scanner.conditions(candidate)
        inside = self.pick(conditions)
        new = inside & self.rows
        if 2 * np.count_nonzero(new[self.first]) < np.count_nonzero(inside[self.first]):
            return None
        # It must add to the slices before it, and also hold as stated: whole, against all rows.
        claims = [(self.halves[candidate.place.view], new)]
        if not self.rows.all():
            claims.append((self.at_first[candidate.place.view], inside))

        def z(side: int) -> float:
            scores = []
            for halves, rows in claims:
                half = halves[side]
                if np.count_nonzero(rows[half.rows]) < LEAST_ROWS // 2:
                    return 0.0
                signal = half.view.signals[candidate.signal]
                scores.append(candidate.sign * half.standing_out(signal, rows))
            return min(scores)

        if z(0) < _LEAST_Z:
            return None
        view, p_value = self.halves[candidate.place.view][0].view, two_sided_p(max(z(1), 0.0))
        name = view.signals[candidate.signal].name
        return Found(conditions, kind, name, candidate.sign, view.of_class, inside, p_value)
