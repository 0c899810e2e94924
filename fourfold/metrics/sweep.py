"""The confusion counts at every threshold."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fourfold.metrics import counting
from fourfold.metrics.cells import Margins, Ranks, run_starts
from fourfold.metrics.metric import Formula
from fourfold.metrics.predictions import Array
from fourfold.records.performance import SweepPoint

_THRESHOLDS_AT_ONCE = 1 << 16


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
        rows, starts = len(ranks.score), run_starts(ranks.ordered)
        # Without ties, every row is a threshold and nothing need be gathered.
        at = slice(rows) if len(starts) == rows else starts
        ends = slice(rows + 1) if len(starts) == rows else np.append(starts, rows)
        del starts
        if ranks.weight is None:
            hits = np.zeros(rows + 1, dtype=np.int64)
            hits[ranks.spans[0]] = ranks.levels[1]
            tp, fp = _from_top(hits)[ends], np.arange(rows, -1, -1)[ends]
            fp -= tp
        else:
            weight, positive = ranks.weight[ranks.order], ranks.positive[ranks.order]
            tp, fp = (
                _from_top(np.append(weight * side, 0))[ends] for side in (positive, ~positive)
            )
        return cls(ranks.ordered[at], tp, fp)

    @property
    def fn(self) -> Array:
        return np.asarray(self.tp[0] - self.tp)

    def frame(self) -> pl.DataFrame:
        counts = pl.DataFrame(
            {"threshold": self.thresholds, "tp": self.tp[:-1], "fp": self.fp[:-1]}
        )
        return counts.with_columns(
            fn=self.tp[0].item() - pl.col("tp"), tn=self.fp[0].item() - pl.col("fp")
        )

    def margins(self, at: slice) -> Margins:
        tp, fp = self.tp[at].astype(np.float64), self.fp[at].astype(np.float64)
        tn, fn = self.fp[0] - fp, self.tp[0] - tp
        actual = np.array([[self.fp[0]], [self.tp[0]]], dtype=np.float64)
        return Margins(np.stack((tn, tp)), actual, np.stack((tn + fn, tp + fp)))

    def values(self, formula: Formula) -> Array:
        """A metric of the confusion matrix at every threshold."""
        starts = range(0, len(self.tp), _THRESHOLDS_AT_ONCE)
        return np.concatenate(
            [formula(self.margins(slice(start, start + _THRESHOLDS_AT_ONCE))) for start in starts]
        )

    def point(self, threshold: float) -> SweepPoint:
        at = int(self.thresholds.searchsorted(_like(self.thresholds, threshold)))
        m = self.margins(slice(at, at + 1))

        def value(per_class: Formula, remark: counting.Remark) -> float | None:
            stands = (remark(m) or (True,))[0]
            return per_class(m)[1].item() if stands else None

        return SweepPoint(
            threshold=threshold,
            precision=value(counting.precision, counting.remark_precision),
            recall=value(counting.recall, counting.remark_recall),
            f1=value(counting.f_score(1.0), counting.remark_f_score),
            fp=self.fp[at].item(),
            fn=(self.tp[0] - self.tp[at]).item(),
        )


def _from_top(values: Array) -> Array:
    """Overwrites each value with the sum of it and all that follow."""
    np.cumsum(values[::-1], out=values[::-1])
    return values
