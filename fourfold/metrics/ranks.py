"""Binary rows in the order of their scores: the one sort behind ranking metrics and the sweep."""

from dataclasses import dataclass, replace

import numpy as np

from fourfold.metrics.cells import Cells
from fourfold.metrics.predictions import Array
from fourfold.stats.cached import cached
from fourfold.stats.ordering import rising
from fourfold.stats.segments import Segments

UNDER, TIED, POSITIVE = 0, 1, 2


@dataclass(frozen=True)
class Ranks(Cells):
    """Per segment, a column for each distinct score of a positive row, rising, and for infinity.

    The three cells of a column hold the negatives under its score and over the one before, the
    negatives tied with it, and its positives. No ranking metric sees more than that.
    """

    positive: Array
    score: Array

    @cached
    def ordered(self) -> tuple[Array, Array]:
        """The scores, rising, and which are of positive rows. Of equals, negatives come first."""
        if self.score.min(initial=0) >= 0:
            return _by_magnitude(self.score, self.positive, self.segments)
        under = self.score < 0
        lower, upper = self.segments.kept(under), self.segments.kept(~under)
        below, above = under.nonzero()[0], (~under).nonzero()[0]
        depths, negative = _by_magnitude(self.score[below], ~self.positive[below], lower)
        heights, positive = _by_magnitude(self.score[above], self.positive[above], upper)
        del below, above

        def joined(falling: Array, climbing: Array) -> Array:
            pairs = zip(lower.slices, upper.slices, strict=True)
            return np.concatenate([p for a, b in pairs for p in (falling[a][::-1], climbing[b])])

        return joined(np.negative(depths, out=depths), heights), joined(~negative, positive)

    @cached
    def starts(self) -> Array:
        """Marks the first of each run of equal ordered scores, and one place past the end."""
        scores = self.ordered[0]
        marks = np.empty(len(scores) + 1, dtype=np.bool_)
        np.not_equal(scores[1:], scores[:-1], out=marks[1:-1])
        marks[self.segments.bounds] = True
        return marks

    @cached
    def _table(self) -> tuple[Array, Segments]:
        """The number of rows in each cell, and the segments of the columns."""
        # Each segment gets a last row, positive and of infinite score, which is not counted.
        ends = self.segments.bounds[1:]
        leads, starts = np.insert(self.ordered[1], ends, True), np.insert(self.starts, ends, True)
        leads[1:] &= starts[1:-1] | ~leads[:-1]
        first = leads.nonzero()[0]
        columns = Segments(first.searchsorted(self.segments.bounds + np.arange(len(ends) + 1)))
        counts = _rows_in_cells(first, starts)
        counts[POSITIVE, columns.bounds[1:] - 1] = 0
        return counts, columns

    @property
    def columns(self) -> Segments:
        return self._table[1]

    @property
    def shape(self) -> tuple[int, ...]:
        return self._table[0].shape

    def by_segment(self, values: Array) -> Array:
        return self.columns.sum(values)

    def reweighted(self, weight: Array) -> "Ranks":
        """The same rows under other weights, without sorting them again."""
        other = replace(self, weight=weight)
        vars(other).update(_table=self._table, of_row=self.of_row)
        return other

    def _count(self) -> Array:
        return self._table[0]

    def _locate(self) -> Array:
        under, tied, hits = self._count()
        width = len(under)
        narrow = np.min_scalar_type(3 * width)
        # The order mixes tied rows, so all are put with the negatives and the positives moved down.
        sizes = np.stack((under, tied + hits), axis=1, dtype=np.intp, casting="unsafe")
        negatives = np.arange(2 * width, dtype=narrow).reshape(2, width).T
        cells = np.empty(len(self.score), dtype=narrow)
        cells[rising(self.score, self.segments)] = np.repeat(negatives, sizes.ravel())
        cells += self.positive * narrow.type(width)
        return cells


def _rows_in_cells(first: Array, starts: Array) -> Array:
    """From the place of each column's first positive row, and the starts of equal scores."""
    under, tied, hits = counts = np.empty((3, len(first)))
    tied[:], hits[:] = 0, 1
    # Only where a score is shared does a column need the ends of its run.
    shared = (~(starts[:-1] & starts[1:]))[first].nonzero()[0]
    run_first, run_last = (starts[:-1] != starts[1:]).nonzero()[0].reshape(-1, 2).T
    run = run_first.searchsorted(first[shared], side="right") - 1
    tied[shared] = first[shared] - run_first[run]
    hits[shared] = run_last[run] + 1 - first[shared]
    under[0] = first[0]
    np.subtract(first[1:], first[:-1], out=under[1:])
    under[1:] -= hits[:-1]
    under -= tied
    return counts


def _by_magnitude(values: Array, marks: Array, segments: Segments) -> tuple[Array, Array]:
    """Sorts absolute values with a mark each, which is quicker than finding their order.

    A float's bits rise with its magnitude, and shifting its sign out makes room for the mark.
    """
    if values.dtype not in (np.float32, np.float64):
        values = values.astype(np.float64)
    bits: Array = values.view(np.uint32 if values.itemsize == 4 else np.uint64)
    keys = bits << 1
    keys |= marks
    segments.sort(keys)
    marks = keys.astype(np.uint8)
    marks &= 1
    keys >>= 1
    return keys.view(values.dtype), marks.view(np.bool_)
