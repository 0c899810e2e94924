"""The values of a declared slice, such as `origin=JFK, month=7`."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import polars as pl

from fourfold.data.table import Positions, Table
from fourfold.metrics.binning import binned, name_of
from fourfold.metrics.predictions import Array
from fourfold.stats.codes import renumbered
from fourfold.stats.ordering import by_code

OTHER = "(other)"
MOST_VALUES = 500
"""The commonest values of a slice stand alone, and the rest together."""
_MOST_VALUES_BY_CLASSES = 5000
_FEWEST_VALUES = 20
_WIDEST = 1 << 15
"""Integers within such a span are their own index."""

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
    # Of the columns so far: each row's combination of values, and each one's rows and values.
    codes, counts = np.zeros(1, dtype=np.uint8), np.zeros(1, dtype=np.intp)
    parts: list[pl.Series] = []
    titles, labels = [], []
    for title, series in columns:
        series, label = binned(series)
        index, values = _indexed(series)
        kinds = max(len(counts), 1) * len(values)
        narrow = np.min_scalar_type(kinds) if kinds < 1 << 32 else np.int64
        codes, found, counts = renumbered(codes.astype(narrow) * len(values) + index)
        earlier, own = np.divmod(found, len(values))
        parts = [*(part.gather(earlier) for part in parts), values.gather(own)]
        titles.append(title)
        labels.append(label)
    kept = np.sort(np.argsort(-counts, kind="stable")[:most])
    rows = zip(*(part.gather(kept).to_list() for part in parts), strict=True)
    names = tuple(_joined(titles, map(name_of, row, labels)) for row in rows)
    if len(counts) <= most:
        return codes.astype(np.int16), names
    pooled = np.full(len(counts), most, dtype=np.int16)
    pooled[kept] = np.arange(most)
    return pooled[codes], (*names, _joined(titles, [OTHER] * len(titles)))


def _joined(titles: Sequence[str], values: Iterable[str]) -> str:
    return ", ".join(f"{title}={value}" for title, value in zip(titles, values, strict=True))


def members(codes: Array, names: Sequence[str]) -> Iterator[tuple[str, Array]]:
    """The name and the positions of each value that has rows."""
    order, segments = by_code(codes, len(names))
    places = zip(names, segments.slices, strict=True)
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
