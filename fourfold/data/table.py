"""The typed table that every stage shares."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fourfold.data.names import find_name
from fourfold.records.table import ColumnSummary, ColumnType, DataSummary, Role, Task

Positions = NDArray[np.integer[Any]]
"""Rows by their place in the table, from 0. Users see the `row` column instead."""
STRETCH_ROWS = 1 << 20
"""Rows scanned at a time. A scan keeps all that it has read of a file in memory until it ends."""
FEW = 0.1


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    role: Role
    note: str | None = None
    """What loading decided about the column, such as why it is not a feature."""
    verbatim: bool = field(default=False, compare=False)
    """Whether the typed values are the cells as written, which frames then hold only once."""

    @property
    def key(self) -> str:
        """The typed values' name in frames. Polars takes a bare `*` or `^x$` for a pattern."""
        return f"input.{self.name}"

    @property
    def written_key(self) -> str:
        return self.key if self.verbatim else f"written.{self.name}"


@dataclass(frozen=True)
class Table:
    """Rows in the order of the source, read lazily so that a stage pays only for its columns.

    `frame` holds:

    - `row`: the data row's number in the source, from 1
    - `part`, `line`: the index in `parts` of its file, and its line there
    - `label`: an index into `classes`, or a float in regression; null only in data that the
      checks will refuse
    - each column's `key`: a number as Float64 (Float32 if stored so), a category or text as
      String, a time as a naive Datetime in UTC; a missing value is null, never NaN. Supplied
      predictions of classes are spelt as in `classes`
    - each column's `written_key`: the cell as the source has it, so not always a String. It may
      be the same key as `key`
    """

    frame: pl.LazyFrame
    columns: tuple[Column, ...]
    task: Task
    classes: tuple[str, ...]
    """Binary: the negative label, then the positive. Empty in regression."""
    rows: int
    skipped: int = 0
    parts: tuple[str, ...] = ("table",)
    digest: str = ""
    unit: str = "line"
    """What `line` counts: the lines of a text file, or the rows of any other source."""

    def column(self, name: str) -> Column:
        """The column that a config calls `name`, whatever its letter case and padding."""
        by_name = {column.name: column for column in self.columns}
        return by_name[find_name(name, by_name, self.parts[0])]

    def having(self, *roles: Role) -> tuple[Column, ...]:
        """The columns with one of these roles, by name, so that their order never matters."""
        return tuple(sorted((c for c in self.columns if c.role in roles), key=lambda c: c.name))

    def read(self, keys: Iterable[str | pl.Expr], rows: Positions | None = None) -> pl.DataFrame:
        """Some columns of `frame`, for all rows or for these, in the order given.

        An expression must be of one row at a time: it never sees the whole table.
        """
        wanted = list({k if isinstance(k, str) else i: k for i, k in enumerate(keys)}.values())
        if not wanted:
            return pl.DataFrame()
        picked = np.full(self.rows, rows is None)
        if rows is not None:
            picked[rows] = True
        parts = []
        for start in range(0, self.rows, STRETCH_ROWS):
            if (mask := picked[start : start + STRETCH_ROWS]).any():
                part = self.frame.slice(start, len(mask)).select(wanted)
                part = part if mask.all() else part.filter(pl.Series(mask))
                if np.count_nonzero(mask) < FEW * len(mask):
                    # A copy, since a few long texts would keep all of the stretch's in memory.
                    part = part.with_columns(pl.col(pl.String) + "")
                parts.append(part.collect())
        found = pl.concat(parts) if parts else self.frame.clear().select(wanted).collect()
        if rows is None or np.all(rows[1:] > rows[:-1]):
            return found
        return found.rechunk()[np.unique(rows, return_inverse=True)[1]]

    def series(self, key: str | pl.Expr, rows: Positions | None = None) -> pl.Series:
        return self.read([key], rows).to_series()

    @cached_property
    def label(self) -> NDArray[Any]:
        return self.series("label").to_numpy()

    @cached_property
    def weight(self) -> NDArray[np.float64] | None:
        found = self.having("weight")
        return self.series(found[0].key).cast(pl.Float64).to_numpy() if found else None

    def where(self, position: int) -> str:
        """A row's place for a message, such as `churn.csv, line 212`."""
        part, line = self.frame.select("part", "line").slice(position, 1).collect().row(0)
        return f"{self.parts[part]}, {self.unit} {line}"

    def summary(self) -> DataSummary:
        return DataSummary(
            rows=self.rows,
            skipped=self.skipped,
            source=self.parts[0] if len(self.parts) == 1 else f"{len(self.parts)} files",
            digest=self.digest,
            target=self.having("target")[0].name,
            columns={
                c.name: ColumnSummary(type=c.type, role=c.role, note=c.note) for c in self.columns
            },
        )
