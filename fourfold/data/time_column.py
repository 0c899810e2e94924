"""Whether a column of text holds times, and in which format."""

import polars as pl

from fourfold.data.reading import RawColumn, Reading
from fourfold.data.spellings import Spellings, are_strays, is_blank
from fourfold.data.times import SHAPE, Calendar, calendars

ADVICE = 'Set data.date_format, such as "%d/%m/%Y" for day first or "%m/%d/%Y" for month first.'
COMPACT = "%Y%m%d"
"""20260131 is a date only in a column that is said to hold times."""


def read_times(column: RawColumn) -> Reading | None:
    """None if the column is not one of times."""
    if column.plain_rows > column.odd.rows and column.given is None:
        return None
    every = column.every
    found = _calendars(column, every)
    if found and every.one_in > 1:
        every = every.joined(column.unread_by(found[0].parse(every.text)))
        found = _calendars(column, every)
    if not found:
        return None
    value = found[0].parse(every.text)
    if found[0].read(every.filled.texts).has_nulls():
        unread = value.is_null() & ~is_blank(every.text, column.data.missing)
        column.refuse_stray(unread, "time like the others", "data.date_format gives the format.")
    for other in found[1:]:
        differs = value != other.parse(every.text)
        column.cells.refuse(column.name, differs, ", which can be read as two dates", ADVICE)
    blank = [word for word in column.data.missing if (every.texts == word).any()]
    return Reading("time", pl.when(~every.text.is_in(blank)).then(value) if blank else value)


def _calendars(column: RawColumn, every: Spellings) -> list[Calendar]:
    filled, date_format = every.filled, column.data.date_format
    texts = filled.texts
    if column.given:
        compact = filled.like("^[0-9]{8}$").all()
        return calendars(texts, date_format or (COMPACT if compact else None))
    shaped = filled.like(SHAPE)
    if not (date_format or 2 * filled.where(shaped).rows > filled.rows):
        return []
    found = calendars(texts, date_format)
    read = found[0].read(texts).is_not_null()
    rows = filled.where(read).rows
    # Dates in two orders at once are still dates, and are refused with their line.
    all_dates = shaped.all() and 2 * rows >= filled.rows
    fits = rows and (all_dates or are_strays(filled.where(~read), rows, int(read.sum())))
    return found if fits else []
