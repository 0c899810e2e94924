"""The error rows that the page holds: the worst of each category, as many as there is room for."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from fourfold.records.diagnosis import ErrorSummary

MOST_CHARACTERS = 400
MOST_COLUMNS = 50
CELL_OVERHEAD = 7
"""Bytes of JSON around a cell, with an allowance for escapes."""


@dataclass(frozen=True)
class Examples:
    total: int
    columns: list[str]
    """`table`, which is a key of `errors.counts`, then the columns of the error tables."""
    rows: list[tuple[str | None, ...]]


def examples(folder: Path, errors: ErrorSummary, most: int, room: int) -> Examples:
    """At most `most` rows of the tables in `folder`, in about `room` bytes."""
    picked = pl.concat(
        _worst_of_each_category(folder / f"{stem}.parquet", kind, most)
        for kind, stem in errors.files.items()
    ).sort("turn", "place", "cell.0")
    cells = pl.selectors.starts_with("cell.")
    size = pl.sum_horizontal(cells.str.len_bytes().fill_null(0) + CELL_OVERHEAD).cum_sum()
    shown = picked.head(most).filter(size <= room).sort("place", "cell.0")
    first = folder / f"{next(iter(errors.files.values()))}.parquet"
    names = pl.scan_parquet(first, glob=False).collect_schema()
    columns = ["table", *(name[:MOST_CHARACTERS] for name in list(names)[:MOST_COLUMNS])]
    return Examples(sum(errors.counts.values()), columns, shown.select(cells).rows())


def _worst_of_each_category(path: Path, kind: str, most: int) -> pl.DataFrame:
    stored = pl.scan_parquet(path, glob=False)
    types = list(stored.collect_schema().values())[:MOST_COLUMNS]
    turns = (
        stored.select("category")
        .with_row_index("place")
        .select("place", turn=pl.int_range(pl.len()).over("category"))
        .bottom_k(most, by=["turn", "place"])
        .collect()
    )
    cells = {f"cell.{k + 1}": dtype for k, dtype in enumerate(types)}
    return (
        stored.select(pl.nth(k).alias(name) for k, name in enumerate(cells))
        .with_row_index("place")
        .filter(pl.col("place").is_in(turns["place"].implode()))
        .select(
            "place",
            pl.lit(kind).alias("cell.0"),
            *(_text(pl.col(name), dtype).alias(name) for name, dtype in cells.items()),
        )
        .collect()
        .join(turns, on="place")
    )


def _text(cell: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_nested() or dtype == pl.Binary:
        return pl.lit("(see the table)")
    text = (cell.cast(pl.Float64).round_sig_figs(7) if dtype.is_float() else cell).cast(pl.String)
    is_long = text.str.len_chars() > MOST_CHARACTERS
    return pl.when(is_long).then(text.str.head(MOST_CHARACTERS) + "…").otherwise(text)
