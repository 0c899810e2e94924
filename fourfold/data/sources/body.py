"""The rows below a header: empty ones go, and a second table or a row of totals is refused."""

import re

import polars as pl

from fourfold.data.cells import Cells, quoted
from fourfold.data.names import PADDING
from fourfold.data.sources.header import Header, unique_names
from fourfold.faults import DataError

TOTALS = (
    r"(?i)^\s*((grand |sub)?totals?|sum|summe|gesamt|average"
    r"|평균|합\s*계|총\s*계|총합계?|合計|合计)\s*:?\s*$"
)
FOOT_ROWS = 5
"""Notes and other summaries may follow a row of totals."""
MAX_GAPS = 20
"""A file with more empty rows than this is spaced out, not divided into tables."""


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


def _is_filled(column: pl.Series) -> pl.Series:
    """Padding sorts before "!" or after "~", so most cells are settled without stripping."""
    plain = pl.first().is_between(pl.lit("!"), pl.lit("~")).fill_null(False)
    filled = column.to_frame().lazy().select(plain).collect().to_series()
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
    cell = pl.col(first.name)
    alike = cell.str.starts_with(name) | cell.str.ends_with(name)
    again = rows.lazy().select(alike).collect().to_series().arg_true()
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
