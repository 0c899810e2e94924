"""Slices picked greedily on one half of the rows and tested on the other."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from fourfold.analysis.bins import LEAST_ROWS, Binned
from fourfold.analysis.candidates import LARGEST_SHARE, LEAST_GAIN, Candidate, Scanner, Tally
from fourfold.analysis.evidence import evidence
from fourfold.analysis.halves import Half
from fourfold.metrics.predictions import Array, Predictions
from fourfold.records.diagnosis import Condition, SliceKind
from fourfold.stats.intervals import Z, two_sided_p
from fourfold.stats.multiplicity import benjamini_hochberg
from fourfold.stats.variance import Units

FALSE_DISCOVERY_RATE = 0.05
_MOST_SLICES: dict[SliceKind, int] = {"wrong": 8, "hard": 3}
_LEAST_Z = 2.5
"""A slice that stands out less than this on the rows that suggested it is not worth a test."""
_MOST_TRIES = 30
_SEARCHING, _CONFIRMING = 0, 1

Picker = Callable[[tuple[Condition, ...]], Array]


@dataclass(frozen=True)
class Found:
    conditions: tuple[Condition, ...]
    kind: SliceKind
    signal: str
    of_class: int | None
    inside: Array
    q_value: float
    """The p-value, until the slice is confirmed."""
    candidate: Candidate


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
        tested = self._take("wrong", promising)
        wrong = _confirmed(tested)
        if len(wrong) > 1:
            wrong = self._without_shadows(wrong)
        if len(tested) > 1 or len(wrong) < len(tested):
            self._play(~self._union(wrong))
        # Each kind has its own control, or real hard slices would let false wrong ones in.
        return wrong + _confirmed(self._take("hard", promising))

    def _without_shadows(self, found: list[Found]) -> list[Found]:
        """A slice may have stood out only because another had bent the calibration."""

        def is_shadow(one: Found) -> bool:
            half = self.at_first[one.candidate.place.view][_CONFIRMING]
            return half.holds_shadow(half.view.signals[one.candidate.signal], one.inside)

        kept = [one for one in found if not is_shadow(one)] or found
        for one in kept[:-1]:
            others = [other for other in kept if other is not one]
            self._play(one.inside | ~self._union(others))
            if _z(one.candidate, self.halves, _CONFIRMING, one.inside) < Z:
                kept = others
        return kept

    def _union(self, found: list[Found]) -> Array:
        return np.asarray(sum((one.inside for one in found), np.zeros_like(self.rows)))

    def _take(self, kind: SliceKind, promising: list[tuple[SliceKind, Candidate]]) -> list[Found]:
        """Slices with their p-values. Each one's rows leave play, so one defect shows once.

        Taking rows away seldom raises a gain, so a place is scanned again only when its old gain
        comes to the top.
        """
        turn = count()
        heap: list[tuple[float, int, Candidate, Scanner | None]]
        heap = sorted(
            (-one.gain, next(turn), one, None) for of_kind, one in promising if of_kind == kind
        )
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
        share = inside[self.first].mean()
        if share > LARGEST_SHARE or 2 * new[self.first].mean() < share:
            return None
        # It must add to the slices before it, and also hold as stated: whole, against all rows.
        claims = [(self.halves, new), *([] if self.rows.all() else [(self.at_first, inside)])]

        def z(side: int) -> float:
            return min(_z(candidate, halves, side, rows) for halves, rows in claims)

        if z(_SEARCHING) < _LEAST_Z:
            return None
        view = self.halves[candidate.place.view][_SEARCHING].view
        name, p_value = view.signals[candidate.signal].name, two_sided_p(max(z(_CONFIRMING), 0.0))
        return Found(conditions, kind, name, view.of_class, inside, p_value, candidate)


def _z(candidate: Candidate, halves: list[list[Half]], side: int, inside: Array) -> float:
    half = halves[candidate.place.view][side]
    if np.count_nonzero(inside[half.rows]) < LEAST_ROWS // 2:
        return 0.0
    return candidate.sign * half.standing_out(half.view.signals[candidate.signal], inside)


def _confirmed(tested: list[Found]) -> list[Found]:
    q_values = benjamini_hochberg([one.q_value for one in tested]).tolist()
    adjusted = (replace(one, q_value=q) for one, q in zip(tested, q_values, strict=True))
    return [one for one in adjusted if one.q_value <= FALSE_DISCOVERY_RATE]
