"""A column on its way to a type."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from fourfold.config.data import DataConfig
from fourfold.data.cells import Cells, quoted
from fourfold.data.spellings import Spellings, spellings
from fourfold.records.table import ColumnType


@dataclass(frozen=True)
class Reading:
    type: ColumnType
    value: pl.Expr
    uniqueness: float = 0.0
    """For a category or text: its different values over its filled rows."""


@dataclass(frozen=True)
class RawColumn:
    """A column of cells that have been through `with_plain_numbers`."""

    cells: Cells
    name: str
    data: DataConfig
    given: ColumnType | None = None
    """The type that the config or the column's role asks for."""

    @property
    def plain(self) -> pl.Expr:
        """The cells that are numbers as a program writes them; null elsewhere."""
        if self.cells.types[self.name] == pl.String:
            return pl.col(f"plain.{self.name}")
        return self.cells.text(self.name).cast(pl.Float64, strict=False)

    @cached_property
    def plain_rows(self) -> int:
        return int(self.cells.frame.select(self.plain.is_not_nan().sum()).collect().item())

    @cached_property
    def odd(self) -> Spellings:
        """The cells other than plain numbers."""
        return spellings(self.cells, self.name, self.plain.is_null() if self.plain_rows else None)

    @cached_property
    def every(self) -> Spellings:
        return spellings(self.cells, self.name) if self.plain_rows else self.odd

    def refuse_stray(self, wrong: pl.Expr, kind: str, advice: str = "") -> None:
        ways = "Mend the cell, or list the word in data.missing if it means a missing value."
        if self.given is None:
            ways += f" If the values are labels, set data.types: {{{quoted(self.name)}: category}}."
        self.cells.refuse(self.name, wrong, f", which is not a {kind}", f"{ways} {advice}".strip())


def with_plain_numbers(cells: Cells) -> Cells:
    texts = [name for name, dtype in cells.types.items() if dtype == pl.String]
    return cells.adding({f"plain.{n}": cells.text(n).cast(pl.Float64, strict=False) for n in texts})
