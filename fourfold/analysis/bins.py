"""Columns cut into a few bins, each with the conditions that a slice may put on it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cache

import numpy as np
import polars as pl

from fourfold.analysis.conditions import part_of
from fourfold.data.table import Column
from fourfold.metrics.predictions import Array
from fourfold.records.diagnosis import Condition, Part
from fourfold.stats.cached import cached

_MOST_BINS = 32
LEAST_ROWS = 20
"""A slice has at least this many rows in each half."""
_CUTS = np.array([0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98])
_FEW_VALUES = 24
"""A number with no more values than this, such as an hour, gets a bin for each."""
_WIDEST_RANGE = 4
"""In bins, for a range with two ends."""
_MOST_LEVELS = 248
_MOST_WORDS = 200
_WORD = r"\w{2,}"
_ROUNDING = 0.15
"""A cut may move by this share of the way to its neighbour, to land on a round number."""
_LARGEST_CUT = 1e300
"""Some files mark a gap with the largest float, and rounding that would overflow."""
_EPOCH = date(1970, 1, 1)


@dataclass(frozen=True)
class Binned:
    codes: Array
    """Each row's bin, below _MOST_BINS."""
    condition: Callable[[int], Condition]
    covers: Array
    """A row per condition and a column per bin: 1 where the condition holds."""
    two_ended: Array = field(default_factory=lambda: np.zeros(_MOST_BINS, dtype=bool))
    """For each condition, whether it is a range with both ends."""

    @cached
    def first(self) -> Condition:
        return self.condition(0)

    def pairs_with(self, other: "Binned") -> bool:
        mine, theirs = self.first, other.first
        return mine.part == "word" or (mine.column, mine.part) != (theirs.column, theirs.part)


def bin_columns(frame: pl.DataFrame, columns: tuple[Column, ...], probe: Array) -> list[Binned]:
    """The bins of all rows of `frame`, chosen by the values of the rows in `probe`."""
    found = (one for c in columns for one in _BY_TYPE[c.type](c, frame[c.key], probe))
    usable = [one for one in found if len(one.covers)]
    # Of equal slices the first wins, and "hour" reads better than "hour of departure".
    return sorted(usable, key=lambda one: one.first.part != "value")


def _number(column: Column, values: pl.Series, probe: Array) -> Iterator[Binned]:
    yield _ranges(Condition(column=column.name), values, probe)


def _category(column: Column, values: pl.Series, probe: Array) -> Iterator[Binned]:
    levels = _frequent(values.gather(probe), len(probe) / len(values), _MOST_LEVELS)
    conditions = [Condition(column=column.name, equals=level) for level in levels]
    level = values.cast(pl.Enum(levels), strict=False).to_physical().cast(pl.Int16)
    codes = (level.fill_null(-1) if level.has_nulls() else level).to_numpy() + 1
    if values.has_nulls():
        conditions.append(Condition(column=column.name, missing=True))
        codes[values.is_null().to_numpy()] = len(conditions)
    for start in range(0, len(conditions), _MOST_BINS - 1):
        some = tuple(conditions[start : start + _MOST_BINS - 1])
        among = (codes > start) & (codes <= start + len(some))
        yield Binned(
            ((codes - start) * among).astype(np.uint8), some.__getitem__, np.eye(len(some) + 1)[1:]
        )


def _time(column: Column, values: pl.Series, probe: Array) -> Iterator[Binned]:
    parts: tuple[Part, ...] = ("date", "month", "weekday", "hour")
    for part in parts:
        numbers = values.to_frame().select(part_of(column, part).to_physical().cast(pl.Float64))
        yield _ranges(Condition(column=column.name, part=part), numbers.to_series(), probe)


def _text(column: Column, values: pl.Series, probe: Array) -> Iterator[Binned]:
    frame = values.to_frame()
    length = frame.select(part_of(column, "length").cast(pl.Float64)).to_series()
    yield _ranges(Condition(column=column.name, part="length"), length, probe)
    words = pl.col(column.key).str.to_lowercase().str.extract_all(_WORD).list.unique()
    uses = frame.select(word=words).with_row_index().explode("word")
    frequent = uses.filter(pl.col("word").is_in(_frequent(uses["word"], 1, _MOST_WORDS)))
    for word, rows in frequent.group_by("word").agg("index").sort("word").iter_rows():
        codes = np.zeros(frame.height, dtype=np.uint8)
        codes[rows] = 1
        conditions = [Condition(column=column.name, part="word", equals=word)]
        yield Binned(codes, conditions.__getitem__, np.eye(2)[1:])


_BY_TYPE = {"number": _number, "category": _category, "time": _time, "text": _text}


def _frequent(values: pl.Series, share_seen: float, most: int) -> list[str]:
    counts = pl.LazyFrame({"value": values}).drop_nulls().group_by("value").len()
    enough = counts.filter(pl.col("len") >= max(2, LEAST_ROWS * share_seen))
    commonest = enough.sort("len", "value", descending=[True, False]).head(most)
    return commonest.collect()["value"].to_list()


def _ranges(subject: Condition, series: pl.Series, probe: Array) -> Binned:
    values = series.to_numpy()
    seen = np.sort(values[probe])
    seen = seen[np.isfinite(seen)]
    distinct = np.unique(seen)
    few = len(distinct) <= _FEW_VALUES
    cuts = [float(str(value)) for value in distinct[1:]] if few else _round_cuts(seen)
    codes = np.zeros(len(values), dtype=np.uint8)
    for cut in cuts:
        codes += (values >= cut).view(np.uint8)
    bins = len(cuts) + 1
    ends = [None, *(_as_written(cut, subject.part) for cut in cuts), None]
    spans, covers, two_ended = _spans(bins, few, series.has_nulls())
    if series.has_nulls():
        codes[np.isnan(values)] = bins

    def condition(index: int) -> Condition:
        start, stop = spans[index]
        if start == bins:
            return Condition(column=subject.column, missing=True)
        if few and stop == start + 1:
            return replace(subject, equals=_as_written(float(str(distinct[start])), subject.part))
        return replace(subject, at_least=ends[start], below=ends[stop])

    return Binned(codes, condition, covers, two_ended)


@cache
def _spans(bins: int, few: bool, gaps: bool) -> tuple[list[tuple[int, int]], Array, Array]:
    """The runs of bins that make a condition, with their `covers` and `two_ended`."""
    spans = [
        (start, stop)
        for width in range(1, bins)
        for start, stop in enumerate(range(width, bins + 1))
        if width <= _WIDEST_RANGE or start == 0 or stop == bins
    ]
    if gaps:
        spans.append((bins, bins + 1))
    starts, stops = np.array(spans).reshape(-1, 2).T[:, :, None]
    places = np.arange(bins + gaps)
    covers = ((starts <= places) & (places < stops)).astype(float)
    two_ended = (starts > 0) & (stops < bins) & (stops - starts > few)
    return spans, covers, two_ended.ravel()


def _round_cuts(ordered: Array) -> list[float]:
    """Quantiles, each with as few digits as keep it near its place."""
    quantiles = ordered[[0, *(_CUTS * len(ordered)).astype(int)]].astype(np.float64)
    marks = np.unique(quantiles.clip(-_LARGEST_CUT, _LARGEST_CUT)).tolist()
    whole = bool((ordered == ordered.round()).all())
    cuts = set()
    for before, mark, after in zip(marks, marks[1:], [*marks[2:], math.inf], strict=False):
        slack = max(_ROUNDING * min(mark - before, after - mark), math.ulp(0))
        place = -math.floor(math.log10(slack)) - 2
        while abs(round(mark, place) - mark) > slack:
            place += 1
        cuts.add(round(mark, min(place, 0) if whole else place))
    return sorted(cuts)


def _as_written(value: float, part: Part) -> str | float:
    return (_EPOCH + timedelta(days=value)).isoformat() if part == "date" else value
