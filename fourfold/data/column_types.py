"""Each column's type, taken from all of its rows, and its values in that type."""

from collections.abc import Collection, Mapping
from functools import cache

import polars as pl

from fourfold.config.data import DataConfig
from fourfold.data.cells import Cells, written
from fourfold.data.number_column import TableMarks, read_numbers, uses_mark, without_codes
from fourfold.data.numbers import EXACT_INTEGERS, Mark
from fourfold.data.reading import RawColumn, Reading
from fourfold.data.time_column import read_times
from fourfold.data.word_column import read_words
from fourfold.faults import DataError
from fourfold.records.table import ColumnType


def read_columns(
    cells: Cells,
    data: DataConfig,
    given: Mapping[str, ColumnType],
    lenient: Collection[str] = (),
) -> dict[str, Reading]:
    """`cells` have been through `with_plain_numbers`.

    A lenient column that is in doubt becomes a category, where any other is refused.
    """
    columns = [RawColumn.of(cells, name, data, given.get(name)) for name in cells.types]
    texts = [c for c in columns if cells.types[c.name] == pl.String and c.given in (None, "number")]
    floats = any(dtype.is_float() for dtype in cells.types.values())

    @cache
    def used(mark: Mark) -> bool:
        return (mark == "." and floats) or any(uses_mark(column, mark) for column in texts)

    def read(column: RawColumn) -> Reading:
        try:
            return _stored(column) or _from_text(column, used)
        except DataError:
            if column.name not in lenient or column.given:
                raise
            return read_words(column)

    return {column.name: read(column) for column in columns}


def _from_text(column: RawColumn, used: TableMarks) -> Reading:
    return (
        (read_numbers(column, used) if column.given in (None, "number") else None)
        or (read_times(column) if column.given in (None, "time") else None)
        or read_words(column)
    )


def _stored(column: RawColumn) -> Reading | None:
    """The reading of a column that the source already holds in its type."""
    cells, given, value = column.cells, column.given, written(column.name)
    dtype = cells.types[column.name]
    if dtype.is_temporal() and given in (None, "time"):
        zoned = isinstance(dtype, pl.Datetime) and dtype.time_zone is not None
        utc = value.dt.convert_time_zone("UTC").dt.replace_time_zone(None) if zoned else value
        return Reading("time", utc.cast(pl.Datetime("us")))
    if dtype.is_integer() and given == "category" and not column.data.missing:
        return Reading("category", cells.text(column.name))
    if not dtype.is_numeric() or given not in (None, "number"):
        return None
    number = value if dtype.is_float() else value.cast(pl.Float64)
    if dtype.is_float() and (not cells.held or cells.any(value.is_nan())):
        number = value.fill_nan(None)
    if dtype.is_integer() and given is None and cells.any(number.abs() >= EXACT_INTEGERS):
        return read_words(column)
    return Reading("number", without_codes(number, column))
