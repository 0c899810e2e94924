"""The confusion counts at every threshold."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fourfold.metrics import counting
from fourfold.metrics.cells import Margins
from fourfold.metrics.metric import Formula, Reading
from fourfold.metrics.predictions import Array
from fourfold.metrics.ranks import Ranks
from fourfold.records.performance import SweepPoint
from fourfold.stats.ordering import rising

_THRESHOLDS_AT_ONCE = 1 << 16
_NARROW_COUNTS = range(1 << 24, 1 << 30)
"""Numbers of rows at which 64-bit counts would be most of a run's memory."""


def flags(score: Array, threshold: float) -> Array:
    """Which rows are positive, compared in the scores' own precision."""
    return np.asarray(score >= _like(score, threshold))


def _like(score: Array, threshold: float) -> Array:
    with np.errstate(over="ignore"):
        return np.asarray(threshold, dtype=score.dtype if score.dtype.kind == "f" else np.float64)


@dataclass(frozen=True)
class Sweep:
    """The counts have one more entry than the thresholds, for flagging nothing."""

    thresholds: Array
    """Every distinct score, rising."""
    tp: Array
    fp: Array

    @classmethod
    def of(cls, ranks: Ranks) -> "Sweep":
        (scores, positive), starts = ranks.ordered, ranks.starts
        counts = _rows_from_top(positive) if ranks.weight is None else _weights_from_top(ranks)
        if starts.all():
            return cls(scores, *counts)
        return cls(scores[starts[:-1]], *(side[starts] for side in counts))

    @property
    def fn(self) -> Array:
        return np.asarray(self.tp[0] - self.tp)

    def frame(self) -> pl.DataFrame:
        tp, fp = self.tp[:-1], self.fp[:-1]
        # One block of memory, since getting fresh memory takes longer than filling it.
        fn, tn = np.empty((2, len(tp)), dtype=tp.dtype)
        np.subtract(self.tp[0], tp, out=fn)
        np.subtract(self.fp[0], fp, out=tn)
        return pl.DataFrame({"threshold": self.thresholds, "tp": tp, "fp": fp, "fn": fn, "tn": tn})

    def margins(self, at: slice) -> Margins:
        tp, fp = self.tp[at].astype(np.float64), self.fp[at].astype(np.float64)
        tn, fn = self.fp[0] - fp, self.tp[0] - tp
        actual = np.array([[self.fp[0]], [self.tp[0]]], dtype=np.float64)
        return Margins(np.stack((tn, tp)), actual, np.stack((tn + fn, tp + fp)))

    def values(self, formula: Formula) -> Array:
        """A metric of the confusion matrix at every threshold."""
        values = np.empty(len(self.tp))
        for start in range(0, len(values), _THRESHOLDS_AT_ONCE):
            at = slice(start, start + _THRESHOLDS_AT_ONCE)
            values[at] = formula(self.margins(at))
        return values

    def point(self, threshold: float) -> SweepPoint:
        at = int(self.thresholds.searchsorted(_like(self.thresholds, threshold)))
        m = self.margins(slice(at, at + 1))

        def value(per_class: Formula, remark: counting.Remark) -> float | None:
            return remark(Reading(per_class(m)[1]), m).numbers()[0]

        return SweepPoint(
            threshold=threshold,
            precision=value(counting.precision, counting.remark_precision),
            recall=value(counting.recall, counting.remark_recall),
            f1=value(counting.f_score(1.0), counting.remark_f_score),
            fp=self.fp[at].item(),
            fn=(self.tp[0] - self.tp[at]).item(),
        )


def _rows_from_top(positive: Array) -> Array:
    """The positives, and the negatives, from each row on; and then 0.

    They are counted down from their totals, as NumPy sums integers four times as fast forwards.
    """
    rows, positives = len(positive), np.count_nonzero(positive)
    counts: Array = np.empty((2, rows + 1), dtype=np.int32 if rows in _NARROW_COUNTS else np.int64)
    counts[:, 0] = positives, rows - positives
    np.negative(positive.view(np.int8), out=counts[0, 1:])
    np.subtract(positive.view(np.int8), 1, out=counts[1, 1:])
    return np.cumsum(counts, axis=1, out=counts)


def _weights_from_top(ranks: Ranks) -> Array:
    """Summed from the top, where the few flagged rows would be lost in a total's rounding."""
    assert ranks.weight is not None
    order = rising(ranks.score, ranks.segments)
    sums = np.zeros((2, len(order) + 1))
    positives, negatives = sums[:, :-1]
    # Any mode but the default fills `out` without a copy.
    np.take(ranks.weight.astype(np.float64, copy=False), order, out=negatives, mode="clip")
    np.multiply(negatives, ranks.positive[order], out=positives)
    negatives -= positives
    np.cumsum(sums[:, ::-1], axis=1, out=sums[:, ::-1])
    return sums
