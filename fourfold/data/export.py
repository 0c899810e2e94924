"""Rows on their way to a spreadsheet."""

from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fourfold.data.table import Positions, Table

_FORMULA = r"^(?:[\t\r]|\s*[=+\-@＝＋－＠])"
_MAY_START_FORMULA = np.array([not bytes([first]).isalnum() for first in range(256)])
_NUMBER = r"^ *[+-][0-9.,]*[0-9][0-9.,]*(?:[eE][+-]?[0-9]+)?%? *$"


def with_inputs(own: pl.DataFrame, table: Table, rows: Positions) -> pl.DataFrame:
    """Our columns, then the cells of these rows as the source has them."""
    cells = table.read((column.written_key for column in table.columns), rows)
    names = input_names(own.columns, table)
    return own.hstack([series.alias(name) for series, name in zip(cells, names, strict=True)])


def input_names(own: Iterable[str], table: Table) -> list[str]:
    """What each column of the table is called beside ours: `input.` goes before a clash."""
    ours = set(own)
    taken = ours | {column.name for column in table.columns}
    names = []
    for column in table.columns:
        name = column.name
        if name in ours:
            while name in taken:
                name = f"input.{name}"
            taken.add(name)
        names.append(name)
    return names


def write_csv(frame: pl.DataFrame, path: Path) -> None:
    """CSV that Excel reads as UTF-8, and in which no cell or header runs as a formula."""
    with path.open("wb") as file:
        append_csv(frame, file)


def append_csv(frame: pl.DataFrame, file: BinaryIO) -> None:
    """Add rows to such a CSV file. An empty file gets the header first."""
    if file.tell() == 0:
        header = pl.DataFrame([[name] for name in frame.columns])
        _as_text(header).write_csv(file, include_header=False, include_bom=True)
    _as_text(frame).write_csv(file, include_header=False)


def _as_text(frame: pl.DataFrame) -> pl.DataFrame:
    """An apostrophe before each cell that starts like a formula and is not a plain number."""
    columns = [s.cast(pl.String) if s.dtype in (pl.Enum, pl.Categorical) else s for s in frame]
    texts = [place for place, series in enumerate(columns) if series.dtype == pl.String]
    if texts:
        # As one column, since each call to Polars costs as much as thousands of cells.
        risky = _are_formulas(pl.concat(columns[place].alias("cell") for place in texts))
        for place, mask in zip(texts, risky.reshape(len(texts), frame.height), strict=True):
            if mask.any():
                cells = columns[place].alias("cell")
                columns[place] = ("'" + cells).zip_with(pl.Series(mask), cells)
    return pl.DataFrame({str(place): series for place, series in enumerate(columns)})


def _are_formulas(cells: pl.Series) -> NDArray[np.bool_]:
    # The first byte clears most cells, at a third of the cost of a pattern.
    first = cells.cast(pl.Binary).bin.get(0, null_on_oob=True).fill_null(ord("0"))
    risky: NDArray[np.bool_] = _MAY_START_FORMULA[first.to_numpy()]
    suspects = cells.filter(risky)
    words = ~suspects.str.contains(_NUMBER).to_numpy()
    risky[risky] = words
    risky[risky] = suspects.filter(words).str.contains(_FORMULA).to_numpy()
    return risky
