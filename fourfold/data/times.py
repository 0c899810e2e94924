"""Dates and times in their common spellings. A time with an offset becomes UTC."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from fourfold.faults import ConfigError

ORDERS = ("dmy", "mdy", "ymd")
MAX_FORMATS = 24
"""How many spellings one column may mix."""
FIRST_YEAR = 1000
"""%Y also takes two digits, and would read 01/02/26 as the year 26."""

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
_DATE = (
    r"[0-9]{4}(?:[-/.] ?[0-9]{1,2}){2}\.?|[0-9]{4}[년年] ?[0-9]{1,2}[월月] ?[0-9]{1,2}[일日]"
    r"|(?:[0-9]{1,2}[-/.]){2}[0-9]{4}|(?:[0-9]{1,2}/){2}[0-9]{2}|(?:[0-9]{2}[-.]){2}[0-9]{2}"
    rf"|[0-9]{{1,2}}\.?[- /]?{_MONTH}\.?,?[- /]?(?:[0-9]{{4}}|[0-9]{{2}})"
    rf"|{_MONTH}\.?[- ][0-9]{{1,2}},?[- ][0-9]{{4}}|[0-9]{{4}}-{_MONTH}-[0-9]{{1,2}}"
    rf"|[0-9]{{4}}[-/](?:0[1-9]|1[0-2])|{_MONTH}[- ][0-9]{{4}}"
)
SHAPE = (
    rf"(?i)^(?P<weekday>{_WEEKDAY},? )?(?P<date>{_DATE})"
    r"(?:(?P<gap>T|,? +)(?P<clock>[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?)"
    r"(?P<half> ?[ap]m)?(?P<zone> ?(?:Z|UTC|GMT|[-+][0-9]{2}(?::?[0-9]{2})?))?)?$"
)
"""Matches what looks like a time, in Python and in Polars alike."""


@dataclass(frozen=True)
class Calendar:
    """One way to read a column of times."""

    formats: tuple[str, ...]

    def parse(self, text: pl.Expr) -> pl.Expr:
        """Null where no format fits."""
        unread = pl.lit(None, pl.Datetime("us"))
        return pl.coalesce(*(_parse(text, format) for format in self.formats), unread)

    def read(self, texts: pl.Series) -> pl.Series:
        frame = texts.to_frame("text")
        return frame.with_columns(time=self.parse(pl.col("text")))["time"]


def calendars(texts: pl.Series, date_format: str | None) -> list[Calendar]:
    """The ways that read most of these texts. More than one if they give different times."""
    found = dict.fromkeys(_calendar(texts, order, date_format) for order in _orders(date_format))
    times = {calendar: calendar.read(texts) for calendar in found}
    fewest = min(read.null_count() for read in times.values())
    best = [calendar for calendar, read in times.items() if read.null_count() == fewest]
    return [best[0], *(other for other in best[1:] if not times[other].equals(times[best[0]]))]


def parse_time(text: str, date_format: str | None = None) -> datetime:
    """A time that a config gives, read as the table's times are."""
    texts = pl.Series([text.strip()])
    first, *others = calendars(texts, date_format)
    time: datetime | None = first.read(texts).item()
    if time is None or others:
        problem = "could be day first or month first" if others else "is not a time"
        raise ConfigError(f'"{text}" {problem}. Write it as 2026-01-31 or 2026-01-31 18:00.')
    return time


def _orders(date_format: str | None) -> Sequence[str]:
    given = "".join(re.findall(r"%-?([dmy])", (date_format or "").lower()))
    return [given] if given in ORDERS else ORDERS


def _calendar(texts: pl.Series, order: str, date_format: str | None) -> Calendar:
    formats = [date_format] if date_format else []
    rest = texts.filter(_read_with(texts, formats).is_null())
    # One text of each look is enough to find the formats.
    looks = pl.col("text").str.replace_all("[0-9]", "0").str.replace_all("(?i)[a-z]{3,}", "a")
    for _ in range(MAX_FORMATS):
        if rest.is_empty():
            break
        format = _format(str(rest.min()), order)
        unread = rest.to_frame("text")
        if format is None or format in formats:
            rest = unread.filter(looks != looks.get(pl.col("text").arg_min())).to_series()
        else:
            formats.append(format)
            rest = rest.filter(_read_with(rest, [format]).is_null())
    return Calendar(tuple(formats))


def _read_with(texts: pl.Series, formats: Sequence[str]) -> pl.Series:
    try:
        return Calendar(tuple(formats)).read(texts)
    except pl.exceptions.PolarsError:
        raise ConfigError(
            f'data.date_format: "{formats[0]}" is not a format. Write one such as "%d/%m/%Y".'
        ) from None


def _format(text: str, order: str) -> str | None:
    """The format in which this text is written, taking its fields in this order if in doubt."""
    if (found := re.match(SHAPE, text)) is None:
        return None
    weekday, date, gap, clock, half, zone = found.groups("")
    format = re.sub("[A-Za-z]+", "%A", weekday) + _date_format(date, order)
    if clock:
        format += gap + ("%I" if half else "%H") + ":%M" + ":%S%.f" * (clock.count(":") == 2)
        format += re.sub("[A-Za-z]+", "%p", half) + re.sub("[-+].*", "%#z", zone)
    return format


def _date_format(date: str, order: str) -> str:
    field = "[0-9]+|[A-Za-z]+"
    fields = re.findall(field, date)
    if fields[0].isalpha():
        order = "mdy" if len(fields) == 3 else "my"
    elif len(fields[0]) == 4:
        order = "ymd"
    elif fields[1].isalpha() or (order == "ymd" and len(fields[2]) == 4):
        order = "dmy"
    elif "." in date and order == "mdy":
        # No country writes the month first with dots.
        order = "dmy"
    codes = iter(order)

    def code(found: re.Match[str]) -> str:
        letter = next(codes)
        return "%B" if found[0].isalpha() else "%Y" if len(found[0]) == 4 else f"%{letter}"

    return re.sub(field, code, date)


def _parse(text: pl.Expr, format: str) -> pl.Expr:
    if re.search("%-?m", format) and not re.search("%-?[de]", format):
        # Without a day, Polars reads only months of two digits.
        text, format = "01 " + text, f"%d {format}"
    time = text.str.to_datetime(
        format, time_unit="us", strict=False, cache=False
    ).dt.replace_time_zone(None)
    return pl.when(time >= datetime(FIRST_YEAR, 1, 1)).then(time)
