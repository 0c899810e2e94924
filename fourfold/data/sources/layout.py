"""Where a table stands in a text file or a sheet: its header, and where it ends."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from fourfold.config.data import DataConfig
from fourfold.data.cells import Cells, quoted
from fourfold.data.limits import MAX_COLUMNS
from fourfold.data.names import PADDING, fold, tidy
from fourfold.faults import DataError

TOTALS = (
    r"(?i)^\s*((grand |sub)?totals?|sum|summe|gesamt|average"
    r"|평균|합\s*계|총\s*계|총합계?|合計|合计)\s*:?\s*$"
)
FOOT_ROWS = 5
"""Notes and other summaries may follow a row of totals."""
MAX_GAPS = 20
"""A file with more empty rows than this is spaced out, not divided into tables."""
UNNAMED = "unnamed"


@dataclass(frozen=True)
class Record:
    line: int
    last_line: int
    """Later than `line` if a cell holds a line break."""
    fields: Sequence[str]

    @cached_property
    def filled(self) -> int:
        return len(self.fields) - [field.strip(PADDING) for field in self.fields].count("")

    def names_any(self, known: Collection[str]) -> bool:
        return any(fold(field) in known for field in self.fields)


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    """One for each field; empty where the file gives none."""
    line: int
    lines_above_rows: int


def usual_width(head: Sequence[Record]) -> int:
    """The commonest number of fields. Titles and notes have one, and get no vote."""
    widths = Counter(len(record.fields) for record in head if record.filled > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def find_header(
    head: Sequence[Record], data: DataConfig, known: Collection[str], file: str
) -> Header:
    """`known` holds folded names that the header is expected to have."""
    records = [record for record in head if record.filled and record.line > (data.skip_lines or 0)]
    if not records:
        below = f" below line {data.skip_lines} (data.skip_lines)" if data.skip_lines else ""
        raise DataError(f"{file} has no rows{below}.")
    if data.columns is not None:
        return _given_header(records, data.columns, data.skip_lines is None)
    found = records[0]
    if data.skip_lines is None:
        fullest = max(record.filled for record in records)
        wide = [record for record in records if 2 * record.filled > fullest]
        named = (r for r in (*wide, *records) if r.names_any(known))
        found = next(named, wide[0])
        if _is_data(found, wide, known):
            found = wide[0]
    return Header(tuple(map(tidy, found.fields)), found.line, found.last_line)


def _is_data(record: Record, rows: Sequence[Record], known: Collection[str]) -> bool:
    """Whether the name stands in its column on other rows too, as `spam` does among labels."""
    places = [at for at, field in enumerate(record.fields) if fold(field) in known]
    others = (row.fields for row in rows if row.fields != record.fields)
    return len(places) == 1 and any(
        other[places[0] : places[0] + 1] == record.fields[places[0] : places[0] + 1]
        for other in others
    )


def _given_header(records: Sequence[Record], names: Sequence[str], titles: bool) -> Header:
    def is_title(record: Record) -> bool:
        short = 2 * len(record.fields) <= len(names) and record.filled <= 2
        # A full row may start with an order number such as #1001, or with a hashtag.
        mark = "# " if len(record.fields) == len(names) else "#"
        return short or record.fields[0].startswith(mark) or record.filled == 1 < len(names) - 1

    first = next((r for r in records if not (titles and is_title(r))), records[0])
    is_header = [fold(field.lstrip("#")) for field in first.fields if field] == [
        fold(name.lstrip("#")) for name in names
    ]
    above = first.last_line if is_header else first.line - 1
    return Header(tuple(map(tidy, names)), first.line, above)


def table_cells(
    rows: pl.DataFrame, lines: pl.Series, header: Header, file: str, unit: str = "line"
) -> Cells:
    """The cells of the rows below a header, without empty rows and empty unnamed columns."""
    if not (filled := _filled_rows(rows)).all():
        below_gap = (filled & ~filled.shift(1, fill_value=True) & (filled.cum_sum() > 1)).filter(
            filled
        )
        rows, lines = rows.filter(filled), lines.filter(filled)
        _refuse_other_header(rows, lines, below_gap.arg_true(), f"{file}, {unit}")
    columns = [
        (name, column)
        for name, column in zip(header.names, rows, strict=True)
        if name or _is_filled(column).any()
    ]
    names = unique_names([name for name, _ in columns], f"{file}, {unit} {header.line}")
    kept = pl.DataFrame([column for _, column in columns])
    _refuse_second_header(rows, lines, header, f"{file}, {unit}")
    _refuse_totals(kept, lines, f"{file}, {unit}")
    return Cells.of(names, kept, lines, file, unit)


def unique_names(given: Sequence[str], place: str) -> list[str]:
    check_width(len(given), place)
    spare = (
        f"{UNNAMED} {n}" for n in range(1, 2 * len(given) + 1) if f"{UNNAMED} {n}" not in given
    )
    names = [tidy(name) or next(spare) for name in given]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(
            f"{place}: two columns are named {quoted(twice[0])}.\n"
            "Rename one. If the file has no header, name its columns in data.columns."
        )
    return names


def check_width(columns: int, place: str) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(
            f"{place}: {columns:,} columns are more than the limit of {MAX_COLUMNS:,}.\n"
            "Keep the columns that matter."
        )


def _is_filled(column: pl.Series) -> pl.Series:
    """Padding sorts before "!" or after "~", so most cells are settled without stripping."""
    filled = column.is_between(pl.lit("!"), pl.lit("~")).fill_null(False)
    unsure = (~filled & column.is_not_null()).arg_true()
    if unsure.is_empty():
        return filled
    return filled.scatter(unsure, column[unsure].str.strip_chars(PADDING) != "")


def _filled_rows(rows: pl.DataFrame) -> pl.Series:
    filled = pl.repeat(False, rows.height, eager=True)
    for column in rows:
        if (filled := filled | _is_filled(column)).all():
            break
    return filled


def _refuse_second_header(rows: pl.DataFrame, lines: pl.Series, header: Header, at: str) -> None:
    named = [(name, column) for name, column in zip(header.names, rows, strict=True) if name]
    if len(named) < 2:
        return
    name, first = named[0]
    again = (first.str.starts_with(name) | first.str.ends_with(name)).arg_true()
    for name, column in named:
        if again.is_empty():
            return
        again = again.filter(column[again].str.strip_chars(PADDING) == name)
    if len(again):
        raise DataError(
            f"{at} {lines[again[0]]}: the header appears again, so a second table starts here.\n"
            "Remove this line to read the two as one, or choose one of them with data.last_line "
            "or data.skip_lines."
        )


def _refuse_other_header(
    rows: pl.DataFrame, lines: pl.Series, below_gap: pl.Series, at: str
) -> None:
    """Below an empty row, a row of words that no other row has is the header of another table."""
    if not 0 < len(below_gap) <= MAX_GAPS:
        return
    columns = [column for column in rows if _is_filled(column).any()]
    for row in below_gap:
        words = all(re.match(r"\s*[^\W\d]", column[row] or "") for column in columns)
        alone = words and all((column == column[row]).sum() == 1 for column in columns)
        if alone and any(column.n_unique() < len(column) for column in columns):
            raise DataError(
                f"{at} {lines[row]}: below an empty row, this looks like the header of a second "
                f"table.\nSet data.last_line: {lines[row - 1]} for the first table, or "
                f"data.skip_lines: {lines[row] - 1} for this one. "
                "If it is data, remove the empty row."
            )


def _refuse_totals(rows: pl.DataFrame, lines: pl.Series, at: str) -> None:
    for row in range(max(1, rows.height - FOOT_ROWS), rows.height):
        first = next(column for column in rows if (column[row] or "").strip(PADDING))
        if re.search(TOTALS, first[row]) and (first == first[row]).sum() == 1:
            raise DataError(
                f"{at} {lines[row]}: {quoted(first[row])} looks like a row of totals.\n"
                f"Set data.last_line: {lines[row - 1]} to leave it out. If it is data, move it up."
            )
