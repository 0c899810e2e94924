"""A source's cells before they have types."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import polars as pl

from fourfold.faults import DataError

SHOWN_CHARACTERS = 60
HEAD_ROWS = 1_000
"""A look at so many rows often proves that the rest need not be read."""


def written_key(name: str) -> str:
    return f"written.{name}"


def written(name: str) -> pl.Expr:
    return pl.col(written_key(name))


def quoted(cell: object) -> str:
    """A cell for a message: on one line, and short."""
    text = " ".join(str(cell).split())
    return f'"{text[:SHOWN_CHARACTERS]}{"..." if len(text) > SHOWN_CHARACTERS else ""}"'


@dataclass(frozen=True)
class Cells:
    frame: pl.LazyFrame
    """`part`, `line`, and each column under its `written_key`."""
    types: Mapping[str, pl.DataType]
    """The columns in the source's order, and how the source stores each."""
    parts: tuple[str, ...]
    unit: str = "line"
    held: bool = True
    """Whether the rows are in memory. If not, each query reads them again."""
    nested: frozenset[str] = frozenset()
    """Columns of lists or bytes, given here as text."""
    parsed: frozenset[str] = frozenset()
    """Columns of which the frame also holds the plain numbers."""

    @classmethod
    def of(
        cls, names: Sequence[str], rows: pl.DataFrame, lines: pl.Series, part: str, unit: str
    ) -> Self:
        frame = pl.DataFrame(dict(zip(map(written_key, names), rows, strict=True)))
        placed = frame.with_columns(line=lines.cast(pl.Int64), part=pl.lit(0, pl.Int32))
        return cls(placed.lazy(), dict(zip(names, rows.dtypes, strict=True)), (part,), unit)

    @property
    def title(self) -> str:
        more = f" and {len(self.parts) - 1} more" if len(self.parts) > 1 else ""
        return self.parts[0] + more

    def text(self, name: str) -> pl.Expr:
        """The column as text, however it is stored. A stored 12.0 is the code 12."""
        if self.types[name].is_float():
            return written(name).fill_nan(None).cast(pl.String).str.strip_suffix(".0")
        return written(name) if self.types[name] == pl.String else written(name).cast(pl.String)

    def survey(self, *summaries: pl.Expr) -> tuple[Any, ...]:
        """Some figures of the rows, from one pass over them."""
        named = (summary.alias(str(at)) for at, summary in enumerate(summaries))
        # Starting the streaming engine takes longer than counting a million rows in memory.
        return self.frame.select(named).collect(engine="in-memory" if self.held else "auto").row(0)

    def any(self, condition: pl.Expr) -> bool:
        return self.starts_with(condition) or self.frame.select(condition.any()).collect().item()

    @property
    def height(self) -> int:
        return int(self.survey(pl.len())[0])

    def starts_with(self, condition: pl.Expr) -> bool:
        return bool(self.head.select(condition.any()).item())

    @cached_property
    def head(self) -> pl.DataFrame:
        return self._rows.head(HEAD_ROWS) if self.held else self.frame.head(HEAD_ROWS).collect()

    def renamed(self, names: Mapping[str, str]) -> Self:
        frame = self.frame.rename({written_key(a): written_key(b) for a, b in names.items()})
        types = {names.get(name, name): dtype for name, dtype in self.types.items()}
        return replace(self, frame=frame, types=types)

    def alone(self, name: str, *keys: str) -> Self:
        """One column, since planning a query takes time for each column of its frame."""
        keys = ("part", "line", written_key(name), *keys)
        if self.held:
            return replace(self, frame=pl.LazyFrame([self._rows.get_column(key) for key in keys]))
        return replace(self, frame=self.frame.select(keys))

    @cached_property
    def _rows(self) -> pl.DataFrame:
        return self.frame.collect(engine="in-memory")

    def adding(self, values: Mapping[str, pl.Expr]) -> Self:
        """With more columns, computed once if the rows are in memory."""
        frame = self.frame.with_columns(value.alias(key) for key, value in values.items())
        return replace(self, frame=frame.collect().lazy() if self.held else frame)

    def where(self, condition: pl.Expr) -> Self:
        """Some rows, chosen once if they are in memory."""
        frame = self.frame.filter(condition)
        return replace(self, frame=frame.collect().lazy() if self.held else frame)

    def computed(self, value: pl.Expr) -> pl.Expr:
        """The same values, which cost nothing from now on if the rows are in memory."""
        return pl.lit(self.frame.select(value).collect().to_series()) if self.held else value

    def refuse(self, name: str, wrong: pl.Expr, problem: str, advice: str) -> None:
        """Raises for the first row where `wrong` holds, if there is one."""
        first = pl.col("part").first(), pl.col("line").first(), written(name).first(), pl.len()
        part, line, cell, count = self.where(wrong).survey(*first)
        if not count:
            return
        holds = "is empty" if cell is None or not str(cell).strip() else f"holds {quoted(cell)}"
        more = f" (and on {count - 1:,} more {self.unit}{'s' * (count > 2)})" if count > 1 else ""
        place = f"{self.parts[part]}, {self.unit} {line}"
        raise DataError(f'{place}: column "{name}" {holds}{problem}{more}.\n{advice}')
