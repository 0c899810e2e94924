"""A column on its way to a type."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, TypeVar

import polars as pl

from fourfold.config.data import DataConfig
from fourfold.data.cells import Cells, quoted
from fourfold.data.names import PADDING
from fourfold.data.spellings import Spellings, is_blank, spellings
from fourfold.records.table import ColumnType

Values = TypeVar("Values", pl.Expr, pl.Series)


@dataclass(frozen=True)
class Reading:
    type: ColumnType
    value: pl.Expr
    uniqueness: float = 0.0
    """For a category or text: its different values over its filled rows."""
    finite: bool = False
    """Whether these are numbers of which none can be infinite."""


@dataclass(frozen=True)
class Census:
    """How many cells of a column are plain numbers, and how many are something else."""

    plain: int
    odd: int
    finite: bool
    """Whether none is written as NaN, which counts as neither, or as infinite."""


@dataclass(frozen=True)
class RawColumn:
    """A column of cells that have been through `with_plain_numbers`."""

    cells: Cells
    name: str
    data: DataConfig
    given: ColumnType | None = None
    """The type that the config or the column's role asks for."""

    @classmethod
    def of(cls, cells: Cells, name: str, data: DataConfig, given: ColumnType | None) -> Self:
        parsed = [_plain_key(name)] if name in cells.parsed else []
        return cls(cells.alone(name, *parsed), name, data, given)

    @cached_property
    def plain(self) -> pl.Expr:
        """The cells that are numbers as a program writes them; null elsewhere."""
        if self.name in self.cells.parsed:
            return pl.col(_plain_key(self.name))
        return _as_number(self.cells.text(self.name))

    @cached_property
    def census(self) -> Census:
        text, plain = self.cells.text(self.name), self.plain
        filled, numbers, total = self.cells.survey(text.count(), plain.count(), plain.sum())
        nans = 0 if math.isfinite(total) else self.cells.survey(plain.is_nan().sum())[0]
        return Census(numbers - nans, filled - numbers, math.isfinite(total))

    @cached_property
    def plain_rows(self) -> int:
        if self.name in self.cells.parsed or self.every.one_in > 1:
            return self.census.plain
        return self.every.where(_as_number(self.every.cells).is_not_nan()).rows

    @cached_property
    def odd(self) -> Spellings:
        """The cells other than plain numbers."""
        if self.name not in self.cells.parsed:
            return self.every.where(_as_number(self.every.cells).is_null())
        if self.census.odd:
            return self.unread_by(self.plain)
        return Spellings.none(self.cells.text(self.name))

    @cached_property
    def every(self) -> Spellings:
        return spellings(self.cells, self.name, self.data.missing)

    def unread_by(self, value: pl.Expr) -> Spellings:
        return spellings(self.cells, self.name, self.data.missing, value.is_null())

    def refuse_strays(self, value: pl.Expr, kind: str, advice: str = "") -> None:
        """Raises if `value` is null for a cell that is not blank."""
        wrong = ~is_blank(self.cells.text(self.name).str.strip_chars(PADDING), self.data.missing)
        ways = "Mend the cell, or list the word in data.missing if it means a missing value."
        if self.given is None:
            ways += f" If the values are labels, set data.types: {{{quoted(self.name)}: category}}."
        unread = self.cells.where(value.is_null())
        unread.refuse(self.name, wrong, f", which is not a {kind}", f"{ways} {advice}".strip())


def with_plain_numbers(cells: Cells) -> Cells:
    """Parse, once, the columns that start with numbers. That saves time and decides nothing."""
    texts = [name for name, dtype in cells.types.items() if dtype == pl.String]
    plain = {name: _as_number(cells.text(name)) for name in texts}
    head = cells.head.select(number.is_not_nan().any() for number in plain.values())
    parsed = [name for name, found in zip(texts, head, strict=True) if found.item()]
    cells = cells.adding({_plain_key(name): plain[name] for name in parsed})
    return replace(cells, parsed=frozenset(parsed))


def _plain_key(name: str) -> str:
    return f"plain.{name}"


def _as_number(text: Values) -> Values:
    return text.cast(pl.Float64, strict=False)
