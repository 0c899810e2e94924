"""Whether a column of text holds times, and in which format."""

import polars as pl

from fourfold.data.reading import RawColumn, Reading
from fourfold.data.spellings import Spellings, are_strays
from fourfold.data.times import SHAPE, Calendar, calendars

ADVICE = 'Set data.date_format, such as "%d/%m/%Y" for day first or "%m/%d/%Y" for month first.'
COMPACT = "%Y%m%d"
"""20260131 is a date only in a column that is said to hold times."""


def read_times(column: RawColumn) -> Reading | None:
    """None if the column is not one of times."""
    if column.given is None and column.plain_rows and column.plain_rows > column.odd.rows:
        return None
    every = column.every
    if not (found := _calendars(column, every)):
        return None
    value = column.cells.computed(found[0].parse(every.text))
    if every.one_in > 1 and (others := column.unread_by(value).filled):
        every = every.joined(others)
        if not (found := _calendars(column, every)):
            return None
        value = found[0].parse(every.text)
    if found[0].read(every.filled.texts).has_nulls():
        column.refuse_strays(value, "time like the others", "data.date_format gives the format.")
    for other in found[1:]:
        differs = value != other.parse(every.text)
        column.cells.refuse(column.name, differs, ", which can be read as two dates", ADVICE)
    if column.data.missing:
        value = pl.when(~every.text.is_in(column.data.missing)).then(value)
    return Reading("time", value)


def _calendars(column: RawColumn, every: Spellings) -> list[Calendar]:
    filled, date_format = every.filled, column.data.date_format
    texts = filled.texts
    if column.given:
        compact = filled.like("^[0-9]{8}$").all()
        return calendars(texts, date_format or (COMPACT if compact else None))
    shaped = filled.like(SHAPE)
    if not (date_format or (shaped.any() and 2 * filled.where(shaped).rows > filled.rows)):
        return []
    found = calendars(texts, date_format)
    read = found[0].read(texts).is_not_null()
    rows = filled.where(read).rows
    # Dates in two orders at once are still dates, and are refused with their line.
    all_dates = shaped.all() and 2 * rows >= filled.rows
    fits = rows and (all_dates or are_strays(filled.where(~read), rows, int(read.sum())))
    return found if fits else []
