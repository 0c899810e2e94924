"""The values of a declared slice, such as `origin=JFK, month=7`."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from fourfold.data.table import Positions, Table
from fourfold.metrics.predictions import Array
from fourfold.stats.codes import renumbered, totals
from fourfold.stats.ordering import order_of
from fourfold.stats.segments import Segments

MISSING, OTHER = "(missing)", "(other)"
MOST_VALUES = 500
"""The commonest values of a slice stand alone, and the rest together."""
_MOST_VALUES_BY_CLASSES = 5000
_FEWEST_VALUES = 20
_MOST_UNBINNED = 31
"""So that hours and days of the month stay as they are."""
_WIDEST = 1 << 15
"""Integers within such a span are their own index."""
_BINS = 10
_EDGE_DIGITS = 3
_PERIODS = {
    "1h": "%Y-%m-%d %H:00",
    "1d": "%Y-%m-%d",
    "1w": "%G-W%V",
    "1mo": "%Y-%m",
    "1q": "%Y-Q%q",
    "1y": "%Y",
}

Slicing = tuple[Array, tuple[str, ...]]
"""Each row's index into the names, and the names in their natural order."""


def slice_codes(table: Table, columns: Sequence[str], rows: Positions | None) -> Slicing:
    """Bins and the commonest values are those of these rows."""
    found = [table.column(name) for name in columns]
    named = ((column.name, table.series(column.key, rows)) for column in found)
    return slicing(named, len(table.classes))


def slicing(columns: Iterator[tuple[str, pl.Series]], classes: int) -> Slicing:
    """Floats with many values, and times, are binned; other values stand for themselves."""
    most = max(min(MOST_VALUES, _MOST_VALUES_BY_CLASSES // max(classes, 1)), _FEWEST_VALUES)
    codes, counts = np.zeros(1, dtype=np.uint8), np.zeros(0, dtype=np.intp)
    titles, labels = [], []
    parts: list[pl.Series] = []
    for title, series in columns:
        binned, label = _binned(series)
        index, values = _indexed(binned)
        kinds = len(values) * max(len(counts), 1)
        narrow = np.min_scalar_type(kinds) if kinds < 1 << 32 else np.int64
        codes, found, counts = renumbered(codes.astype(narrow) * len(values) + index)
        earlier, own = np.divmod(found, len(values))
        parts = [*(part.gather(earlier) for part in parts), values.gather(own)]
        titles.append(title)
        labels.append(label)
    kept = np.sort(np.argsort(-counts, kind="stable")[:most])
    rows = zip(*(part.gather(kept).to_list() for part in parts), strict=True)
    names = [", ".join(map(_named, titles, labels, row)) for row in rows]
    if len(counts) <= most:
        return codes.astype(np.int16), tuple(names)
    pooled = np.full(len(counts), most, dtype=np.int16)
    pooled[kept] = np.arange(most)
    return pooled[codes], (*names, ", ".join(f"{title}={OTHER}" for title in titles))


def members(codes: Array, names: Sequence[str]) -> Iterator[tuple[str, Array]]:
    """The name and the positions of each value that has rows."""
    order = order_of(codes, len(names))
    places = zip(names, Segments.of(totals(codes, len(names))).slices, strict=True)
    return ((name, order[at].astype(np.intp)) for name, at in places if at.stop > at.start)


def _indexed(series: pl.Series) -> tuple[Array, pl.Series]:
    """Each row's index into some values, which rise and end with the missing value."""
    low, high = (series.min(), series.max()) if series.dtype.is_integer() else (None, None)
    if isinstance(low, int) and isinstance(high, int) and high - low < min(len(series), _WIDEST):
        values = pl.Series(list(range(low, high + 1)), dtype=series.dtype)
        # Both steps wrap around, which leaves a difference that fits exact.
        index = series.cast(pl.UInt16, wrap_numerical=True) - low % (1 << 16)
    else:
        values = series.unique().drop_nulls().sort()
        if series.dtype == pl.String:
            index = series.cast(pl.Enum(values)).to_physical()
        else:
            index = values.search_sorted(series).set(series.is_null(), None)
    return index.fill_null(len(values)).to_numpy(), values.extend_constant(None, 1)


def _named(title: str, labels: list[str] | str | None, value: object) -> str:
    if value is None:
        return f"{title}={MISSING}"
    if isinstance(labels, list):
        return f"{title}={labels[int(str(value))]}"
    if labels is not None:
        return f"{title}={pl.Series([value]).dt.strftime(labels).item()}"
    return f"{title}={_number(value) if isinstance(value, float) else value}"


def _binned(series: pl.Series) -> tuple[pl.Series, list[str] | str | None]:
    """The values to group by, and the names of their bins or the format of their periods."""
    if series.dtype in (pl.Date, pl.Datetime):
        return _periods(series)
    if series.dtype in (pl.Categorical, pl.Boolean, pl.Null):
        return series.cast(pl.String), None
    if not series.dtype.is_float():
        return series, None
    series = series.fill_nan(None)
    if series.drop_nulls().n_unique() <= _MOST_UNBINNED:
        narrow = series.dtype == pl.Float32
        return series.cast(pl.String).cast(pl.Float64) if narrow else series, None
    edges = _edges(series.drop_nulls().to_numpy())
    texts = [_number(edge) for edge in edges]
    between = [f"{start} to under {end}" for start, end in pairwise(texts)]
    bins = pl.Series(edges, dtype=series.dtype).search_sorted(series, side="right")
    binned = pl.select(pl.when(series.is_not_null()).then(bins)).to_series()
    return binned, [f"under {texts[0]}", *between, f"{texts[-1]} or more"]


def _edges(values: Array) -> list[float]:
    """Round numbers near the deciles. A value that fills several bins gets one to itself."""
    finite = values[np.isfinite(values)]
    deciles = np.quantile(finite, np.arange(1, _BINS) / _BINS, method="lower")
    edges, repeats = np.unique(deciles, return_counts=True)
    after = [finite[finite > edge].min() for edge in edges[repeats > 1] if edge < finite.max()]
    exact = sorted({float(str(edge)) for edge in (*edges, *after)})
    for count in range(_EDGE_DIGITS, np.finfo(np.float64).precision):
        if len(rounded := {float(f"{edge:.{count}g}") for edge in exact}) == len(exact):
            return sorted(rounded)
    return exact


def _periods(times: pl.Series) -> tuple[pl.Series, str]:
    """The finest period of which there are few enough."""
    times = times.cast(pl.Datetime("us")) if times.dtype == pl.Date else times
    hours = times.dt.truncate("1h").drop_nulls().unique()
    by_day = (hours == hours.dt.truncate("1d")).all()
    *periods, year = list(_PERIODS)[1 if by_day else 0 :]
    few = (period for period in periods if hours.dt.truncate(period).n_unique() <= _MOST_UNBINNED)
    period = next(few, year)
    return times.dt.truncate(period), _PERIODS[period]


def _number(value: float) -> str:
    return str(value + 0.0).removesuffix(".0")
