"""Numbers and times as features."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
import polars as pl
from scipy import sparse

from fourfold.metrics.predictions import Array
from fourfold.models.layout import Layout
from fourfold.models.lesson import Matrix

_LARGEST = 1e30
"""Within the range of float32, in which trees work."""
_MICROSECONDS_A_DAY = 86_400e6
_CALENDAR = {
    "month": (13, lambda time: time.dt.month()),
    "day": (32, lambda time: time.dt.day()),
    "weekday": (8, lambda time: time.dt.weekday()),
    "hour": (24, lambda time: time.dt.hour()),
    "clock": (86_400, lambda time: time.dt.time().to_physical() / 1e9),
}
"""Each part of a time, with a bound on its values. The clock counts seconds from midnight."""
_ADDITIVE_PARTS = ("month", "weekday", "hour")
_TREE_PARTS = ("month", "day", "weekday", "clock")
_ROWS_PER_CALENDAR_VALUE = 20
"""With fewer rows than this, a column for each month or hour would fit only noise."""


@dataclass(frozen=True)
class Number:
    """A missing or infinite value becomes the median, marked in a second column."""

    median: float
    scale: float
    marks_missing: bool

    @classmethod
    def fit(cls, values: pl.Series, layout: Layout) -> "Number":
        numbers = values.to_numpy()
        known = numbers[np.isfinite(numbers)].clip(-_LARGEST, _LARGEST)
        if not len(known):
            return cls(0.0, 0.0, False)
        median = np.median(known)
        away = np.abs(known[known != median] - median)
        # Trees ignore the scale, but in float32 they cannot split values that are very close.
        scale = 0.0 if not len(away) else known.std() if layout.additive else np.median(away)
        return cls(float(median), float(scale), len(known) < len(numbers))

    def encode(self, values: pl.Series) -> Array:
        numbers = values.to_numpy()
        missing = ~np.isfinite(numbers)
        block = np.zeros((len(numbers), 1 + self.marks_missing))
        if self.scale:
            away = np.where(missing, 0.0, numbers.clip(-_LARGEST, _LARGEST) - self.median)
            block[:, 0] = (away / self.scale).clip(-_LARGEST, _LARGEST)
        if self.marks_missing:
            block[:, 1] = missing
        return block


@dataclass(frozen=True)
class Time:
    """A trend, held level outside the training period, and the calendar parts that vary.

    Beside the clock the trend counts whole days, so that a tree can split on the date and on the
    time of day apart.
    """

    trend: Number
    first: float
    last: float
    parts: tuple[str, ...]
    one_hot: bool

    @classmethod
    def fit(cls, values: pl.Series, layout: Layout) -> "Time":
        known, parts = values.drop_nulls(), []
        for name in _ADDITIVE_PARTS if layout.additive else _TREE_PARTS:
            distinct = _CALENDAR[name][1](known).n_unique()
            is_worthwhile = len(known) >= distinct * _ROWS_PER_CALENDAR_VALUE
            if distinct > 1 and (is_worthwhile or not layout.additive):
                parts.append(name)
        days = _days(values, whole="clock" in parts)
        ends = days.drop_nulls().to_numpy() if len(known) else np.zeros(1)
        trend = Number.fit(days, layout)
        return cls(trend, float(ends.min()), float(ends.max()), tuple(parts), layout.additive)

    def encode(self, values: pl.Series) -> Matrix:
        days = _days(values, whole="clock" in self.parts)
        blocks = [self.trend.encode(days.clip(self.first, self.last))]
        for name in self.parts:
            bound, part = _CALENDAR[name]
            codes = part(values).fill_null(-1).to_numpy()
            blocks.append(one_hot(codes, bound) if self.one_hot else codes[:, None])
        return side_by_side(blocks)


def _days(times: pl.Series, whole: bool) -> pl.Series:
    return (times.dt.truncate("1d") if whole else times).dt.epoch("us") / _MICROSECONDS_A_DAY


def one_hot(codes: Array, width: int) -> Matrix:
    """A row of zeros where the code is negative."""
    known = codes >= 0
    starts = np.concatenate([[0], np.cumsum(known)]).astype(np.int32)
    cells = (np.ones(starts[-1]), codes[known].astype(np.int32), starts)
    return sparse.csr_array(cells, shape=(len(codes), width))


def side_by_side(blocks: list[Matrix], dtype: type = np.float64) -> Matrix:
    """Sparse if any block is."""
    if not any(map(sparse.issparse, blocks)):
        return np.concatenate(blocks, axis=1, dtype=dtype)
    joined = []
    for is_sparse, group in groupby(blocks, sparse.issparse):
        run = list(group)
        joined += run if is_sparse else [as_sparse(side_by_side(run, dtype))]
    return sparse.hstack(joined, format="csr", dtype=dtype)


def as_sparse(block: Matrix) -> Matrix:
    """Keeps zeros: XGBoost would take one that is left out for a missing value."""
    if sparse.issparse(block):
        return block
    rows, width = block.shape
    columns = np.tile(np.arange(width, dtype=np.int32), rows)
    starts = np.arange(rows + 1, dtype=np.int32) * width
    return sparse.csr_array((block.ravel(), columns, starts), shape=block.shape)
