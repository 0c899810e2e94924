"""The tables of one model as an Excel workbook, a sheet each."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import polars as pl

from fourfold.data.table import Column, Table
from fourfold.faults import ConfigError

WORKBOOK = "errors.xlsx"
MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT = 1_048_575, 16_384, 32_767
_NAMING_ROLES = ("id", "identifier", "group")
"""Excel would round a long number that is really a name."""


def require_writer() -> None:
    if find_spec("xlsxwriter") is None:
        raise ConfigError(
            'errors.workbook needs the extra "excel". In a clone of the project, run: '
            'pip install ".[excel]"'
        )


def write_workbook(folder: Path, stems: list[str], table: Table) -> list[str]:
    """From the Parquet files in the folder. Returns a note for whatever Excel cannot hold."""
    require_writer()
    import xlsxwriter

    notes = []
    options = {"constant_memory": True, "use_zip64": True, "nan_inf_to_errors": True}
    with xlsxwriter.Workbook(folder / WORKBOOK, options) as book:
        bold = book.add_format({"bold": True})
        for stem in stems:
            path = folder / f"{stem}.parquet"
            frame = pl.scan_parquet(path, glob=False).head(MOST_ROWS + 1).collect()
            whole = _fill(book.add_worksheet(stem), frame, table, bold)
            if not whole or frame.height > MOST_ROWS or frame.width > MOST_COLUMNS:
                notes.append(
                    f"The sheet {stem} is cut to what Excel holds: {MOST_ROWS:,} rows, "
                    f"{MOST_COLUMNS:,} columns and {LONGEST_TEXT:,} characters in a cell. "
                    f"{stem}.csv is whole."
                )
    return notes


def _fill(sheet: Any, frame: pl.DataFrame, table: Table, bold: Any) -> bool:
    """Text is written as text, so none of it runs as a formula. False if some was too long."""
    sources = [*[None] * (frame.width - len(table.columns)), *table.columns]
    columns = [
        _cells(series.head(MOST_ROWS).alias("cell"), source)
        for series, source in zip(frame, sources, strict=True)
    ][:MOST_COLUMNS]
    for place, name in enumerate(frame.columns[:MOST_COLUMNS]):
        sheet.write_string(0, place, name, bold)
    whole = True
    for line, cells in enumerate(zip(*columns, strict=True), start=1):
        for place, cell in enumerate(cells):
            if isinstance(cell, str):
                whole &= len(cell) <= LONGEST_TEXT
                sheet.write_string(line, place, cell[:LONGEST_TEXT])
            elif cell is not None:
                sheet.write_number(line, place, cell)
    sheet.freeze_panes(1, 1)
    sheet.autofilter(0, 0, min(frame.height, MOST_ROWS), len(columns) - 1)
    return whole


def _cells(series: pl.Series, source: Column | None) -> pl.Series:
    """Numbers where the column holds numbers and all of them read as such, else text."""
    if source is None:
        return series
    if source.type == "number" and source.role not in _NAMING_ROLES:
        numbers = series.cast(pl.Float64, strict=False)
        if numbers.null_count() == series.null_count():
            return numbers.fill_nan(None)
    return series.cast(pl.String)
