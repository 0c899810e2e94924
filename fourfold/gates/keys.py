"""rows.parquet: hashes by which a later run knows a row again, wherever it has moved.

| Column | Meaning |
|---|---|
| `row` | As in the predictions |
| `key` | Of the declared id, else of the inputs. Absent if the table has neither |
| `content` | Of the inputs, if a model was trained |
| `group` | Of the group, if groups were kept on one side |
| `fitted` | The row trained or tuned the stored models |
| `judged` | The row counts in the headline metrics |
| `weight`, `cluster`, `cost_fp`, `cost_fn` | Of a judged row, if the run has them |
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fourfold.data.hashing import hash_rows
from fourfold.data.sides import TEST, Split
from fourfold.data.split_units import CONTENT
from fourfold.data.table import Column, Positions, Table
from fourfold.metrics.scored import Scored

KEYS = "rows.parquet"
CARRIED = ("weight", "cluster", "cost_fp", "cost_fn")
MOST_KEYS = 2_000_000
"""When nothing is trained, about this many rows are kept, chosen by their keys."""


@dataclass(frozen=True, kw_only=True)
class Naming:
    columns: tuple[str, ...]
    """Those behind `key`."""
    by_id: bool
    rows: int
    """Of the source, skipped ones too."""
    sampled: bool = False
    fitted_until: float | None = None
    """The latest time of a fitted row, as `moments` gives it."""


def row_keys(
    table: Table, split: Split, scored: Scored, trains: bool
) -> tuple[Naming, pl.DataFrame]:
    ids = table.having("id")
    named = ids or table.having(*CONTENT, "identifier", "group")
    hashed = {"key": named}
    if trains:
        groups = tuple(column for column in table.having("group") if column.name in split.hashed)
        hashed |= {"content": table.having(*CONTENT) if ids else (), "group": groups}
    judged = split.side == TEST
    share = 1.0 if trains else min(1.0, MOST_KEYS / np.count_nonzero(judged))
    keys = pl.concat(
        _hashed(table, start, hashed, share) for start in range(0, table.rows, MOST_KEYS)
    )
    positions = keys["position"].to_numpy()
    fitted = np.full(len(positions), trains) & (~judged[positions] | (split.mode == "cv"))
    keys = keys.drop("position").with_columns(fitted=fitted, judged=judged[positions])
    for name in CARRIED:
        if (values := getattr(scored.predictions, name)) is not None:
            place = scored.rows[:-1].searchsorted(positions)
            keys = keys.with_columns(pl.when("judged").then(pl.Series(values[place])).alias(name))
    times = moments(table, positions[fitted]) if fitted.any() else None
    naming = Naming(
        columns=tuple(column.name for column in named),
        by_id=bool(ids),
        rows=table.rows + table.skipped,
        sampled=bool(share < 1),
        fitted_until=None if times is None or not times.count() else times.top_k(1).item(),
    )
    return naming, keys.filter(pl.col("fitted") | pl.col("judged"))


def moments(table: Table, rows: Positions) -> pl.Series | None:
    """The time column as numbers."""
    times = [table.series(column.key, rows) for column in table.having("time")]
    return times[0].to_physical().cast(pl.Float64, strict=False) if times else None


def _hashed(
    table: Table, start: int, hashed: dict[str, tuple[Column, ...]], share: float
) -> pl.DataFrame:
    """One stretch of the table, so that memory does not grow with the rows."""
    count = min(MOST_KEYS, table.rows - start)
    part = replace(table, frame=table.frame.slice(start, count), rows=count)
    keys = pl.DataFrame(
        {"position": np.arange(start, start + count), "row": part.series("row")}
        | {name: hash_rows(part, columns) for name, columns in hashed.items() if columns}
    )
    if share == 1:
        return keys
    if "key" in keys.columns:
        return keys.filter(pl.col("key") < pl.lit(int(share * 2**64), pl.UInt64))
    return keys.filter(np.random.default_rng(start).random(count) < share)
