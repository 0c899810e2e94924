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
}
"""Each part of a time, with a bound on its values."""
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
    """A trend, held level outside the training period, and the calendar parts that vary."""

    trend: Number
    first: float
    last: float
    parts: tuple[str, ...]
    one_hot: bool

    @classmethod
    def fit(cls, values: pl.Series, layout: Layout) -> "Time":
        known, parts = values.drop_nulls(), []
        for name, (_, part) in _CALENDAR.items():
            distinct = part(known).n_unique()
            is_worthwhile = name != "day" and len(known) >= distinct * _ROWS_PER_CALENDAR_VALUE
            if distinct > 1 and (is_worthwhile or not layout.additive):
                parts.append(name)
        days = _days(known).to_numpy() if len(known) else np.zeros(1)
        trend = Number.fit(_days(values), layout)
        return cls(trend, float(days.min()), float(days.max()), tuple(parts), layout.additive)

    def encode(self, values: pl.Series) -> Matrix:
        blocks = [self.trend.encode(_days(values).clip(self.first, self.last))]
        for name in self.parts:
            bound, part = _CALENDAR[name]
            codes = part(values).fill_null(-1).to_numpy()
            blocks.append(one_hot(codes, bound) if self.one_hot else codes[:, None])
        return side_by_side(blocks)


def _days(times: pl.Series) -> pl.Series:
    return times.dt.epoch("us") / _MICROSECONDS_A_DAY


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
