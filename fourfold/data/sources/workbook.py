"""A sheet of an Excel or OpenDocument workbook."""

from collections.abc import Collection
from typing import TYPE_CHECKING

import polars as pl

from fourfold.config.data import DataConfig
from fourfold.data.cells import Cells, quoted
from fourfold.data.limits import MAX_HEAD_LINES
from fourfold.data.names import match_name
from fourfold.data.sources.body import table_cells
from fourfold.data.sources.columnar import damaged
from fourfold.data.sources.header import Header, Record, find_header
from fourfold.faults import ConfigError, DataError, suggestion

if TYPE_CHECKING:
    from fastexcel import ExcelReader


def read_workbook(content: bytes, file: str, data: DataConfig, known: Collection[str]) -> Cells:
    try:
        import fastexcel
    except ImportError:
        raise ConfigError(
            f"Reading {file} needs the excel extra.\n"
            'Run pip install ".[excel]" in a clone of the project.'
        ) from None
    try:
        book = fastexcel.read_excel(content)
        grid = _grid(book, _choose_sheet(book, file, data, known))
    except fastexcel.FastExcelError as error:
        raise damaged(file, error) from None
    grid = grid.head(grid.height if data.last_line is None else data.last_line)
    if data.columns is not None:
        grid = pl.DataFrame([column for column in grid if column.count()])
    header = find_header(_head(grid, data), data, known, file)
    rows = grid.slice(header.lines_above_rows)
    _check_width(rows, header, file)
    lines = pl.int_range(rows.height, eager=True) + header.lines_above_rows + 1
    return table_cells(rows, lines, header, file, unit="row")


def _check_width(rows: pl.DataFrame, header: Header, file: str) -> None:
    if rows.width != len(header.names):
        raise DataError(
            f"{file} has {rows.width} columns, but data.columns has {len(header.names)}.\n"
            "Give one name for each column."
        )


def _choose_sheet(book: "ExcelReader", file: str, data: DataConfig, known: Collection[str]) -> str:
    names = book.sheet_names
    if data.sheet is not None:
        if (found := match_name(data.sheet, names)) is None:
            hint = suggestion(data.sheet, names)
            raise ConfigError(f'data.sheet: {file} has no sheet "{data.sheet}". {hint}')
        return found
    if len(names) == 1:
        return names[0]
    heads = {
        name: _head(_grid(book, name, (data.skip_lines or 0) + MAX_HEAD_LINES), data)
        for name in names
        if book.load_sheet(name, n_rows=0).visible == "visible"
    }
    filled = [name for name, head in heads.items() if any(record.filled for record in head)]
    named = [n for n in filled if any(r.filled > 1 and r.names_any(known) for r in heads[n])]
    if len(choices := named or filled or names[:1]) > 1:
        raise DataError(
            f"{file} has several sheets that could be the table: "
            f"{', '.join(map(quoted, choices))}.\nName one in data.sheet."
        )
    return choices[0]


def _grid(book: "ExcelReader", sheet: str, rows: int | None = None) -> pl.DataFrame:
    """Every cell as text, from the sheet's first row."""
    text, numbers = (
        book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=rows, dtypes=kind).to_polars()
        for kind in ("string", "float")
    )
    return pl.DataFrame([_exact(*pair) for pair in zip(text, numbers, strict=True)])


def _exact(text: pl.Series, number: pl.Series) -> pl.Series:
    """The reader rounds a number to nine decimals when it writes it as text."""
    rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
    return number.cast(pl.String).zip_with(rounded, text).alias(text.name)


def _head(grid: pl.DataFrame, data: DataConfig) -> list[Record]:
    above = data.skip_lines or 0
    rows = grid.slice(above, MAX_HEAD_LINES).fill_null("").iter_rows()
    return [Record(line, line, fields) for line, fields in enumerate(rows, above + 1)]
