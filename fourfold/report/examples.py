"""The error rows that the page holds: the worst of each category, as many as there is room for."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

import polars as pl

from fourfold.records.diagnosis import ErrorSummary
from fourfold.report.rendering import as_json

MOST_CHARACTERS = 400
MOST_COLUMNS = 50


@dataclass(frozen=True)
class Examples:
    total: int
    columns: list[str]
    """`table`, which is a key of `errors.counts`, then the columns of the error tables."""
    width: int
    """How many columns there are, with those that are not held."""
    rows: list[tuple[str | None, ...]]


def examples(folder: Path, errors: ErrorSummary, most: int, room: int) -> Examples:
    """At most `most` rows of the tables in `folder`, in `room` bytes of JSON."""
    tables = {
        kind: pl.scan_parquet(folder / f"{stem}.parquet", glob=False)
        for kind, stem in errors.files.items()
    }
    names = next(iter(tables.values())).collect_schema().names()
    held = [_heading(name) for name in names[:MOST_COLUMNS]]
    empty = Examples(sum(errors.counts.values()), ["table", *held], 1 + len(names), [])

    picked = _read(tables, _take_turns(tables, most), len(held)).sort("turn", "place", "table")
    cells = picked.drop("turn", "place")
    fitting = bisect_right(list(accumulate(map(_size, cells.rows()))), room - _size(empty))
    shown = picked.head(fitting).sort("place", "table").drop("turn", "place")
    return replace(empty, rows=shown.rows())


def _heading(name: str) -> str:
    return "input.table" if name == "table" else name[:MOST_CHARACTERS]


def _size(value: object) -> int:
    """With the comma that follows it."""
    return len(as_json(value).encode()) + 1


def _take_turns(tables: dict[str, pl.LazyFrame], most: int) -> pl.DataFrame:
    """The places of each category's worst row, then of each one's second worst, and so on."""
    worst = pl.concat(
        table.select("category")
        .with_row_index("place")
        .group_by("category")
        .agg(pl.col("place").bottom_k(most).sort())
        .select("place", turn=pl.int_ranges(pl.col("place").list.len()))
        .explode("place", "turn")
        .with_columns(table=pl.lit(kind))
        for kind, table in tables.items()
    )
    return worst.collect().sort("turn", "place", "table").head(most)


def _read(tables: dict[str, pl.LazyFrame], turns: pl.DataFrame, width: int) -> pl.DataFrame:
    """`turns`, and beside each the first cells of its row as text."""
    rows = pl.concat(
        # By position, since the inputs may have any name.
        table.select(pl.nth(k).alias(str(k)) for k in range(width))
        .with_row_index("place")
        .filter(pl.col("place").is_in(turns.filter(table=kind)["place"].implode()))
        .with_columns(table=pl.lit(kind))
        for kind, table in tables.items()
    ).collect()
    cells = rows.drop("place", "table").schema
    texts = (_text(pl.col(name), dtype).alias(name) for name, dtype in cells.items())
    return turns.join(rows.with_columns(texts), on=["table", "place"])


def _text(cell: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_nested() or dtype == pl.Binary:
        return pl.lit("(see the table)")
    text = (cell.cast(pl.Float64).round_sig_figs(7) if dtype.is_float() else cell).cast(pl.String)
    is_long = text.str.len_chars() > MOST_CHARACTERS
    return pl.when(is_long).then(text.str.head(MOST_CHARACTERS) + "…").otherwise(text)
