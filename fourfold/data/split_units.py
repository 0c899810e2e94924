"""The units that a split deals out: groups, ids, or rows together with their copies."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fourfold.data.hashing import Hashes, hash_rows, mix, salted
from fourfold.data.table import Column, Positions, Table
from fourfold.records.table import Role

CONTENT: tuple[Role, ...] = ("feature", "constant", "time", "cost")
"""Constants count, so that no row moves when a new row makes one vary. Dropped columns do not:
they fill in late, follow the label, or tell copies apart that no model can."""
_TIE_BREAKERS: tuple[tuple[Role, ...], ...] = (
    ("ignored",),
    ("id", "identifier", "group", "score", "prediction"),
    ("weight",),
    ("target",),
)
"""The weakest first."""

FEW_DISTINCT = 50
MANY_COPIES = 50
COMMON_SHARE = 0.05


@dataclass(frozen=True)
class Units:
    key: Hashes
    """Salted. Rows with one key stay on one side."""
    order: Positions
    hashed: tuple[str, ...]
    note: str | None = None


def find_units(table: Table, seed: int) -> Units:
    columns = table.having(*CONTENT)
    key = hash_rows(table, columns)
    order = _order(table, key)
    common = _common(table, columns, key[order])
    if common.any():
        key[order[common]] = _told_apart(table, key, order[common])
        order = order[np.argsort(key[order], kind="stable")]
    if declared := (table.having("group") or table.having("id")):
        missing = table.series(declared[0].key).is_null().to_numpy()
        key = np.where(missing, key, hash_rows(table, declared))
        return Units(salted(key, seed), order, (declared[0].name,))
    note = (
        f"{common.sum():,} rows share their inputs with too many others to be copies, "
        "so they are split one by one."
    )
    names = tuple(column.name for column in columns)
    return Units(salted(key, seed), order, names, note if common.any() else None)


def _order(table: Table, content: Hashes) -> Positions:
    """Rows by content. Only a row's own cells place it, so no label moves another row."""
    order = np.argsort(content)
    tied = _run_lengths(content[order]) > 1
    if tied.any():
        rows = np.sort(order[tied])
        ties = [table.having(*roles) for roles in _TIE_BREAKERS]
        keys = [hash_rows(table, columns, rows=rows) for columns in ties if columns]
        order[tied] = rows[np.lexsort([*keys, content[rows]])]
    return order


def _common(table: Table, columns: tuple[Column, ...], ordered: Hashes) -> NDArray[np.bool_]:
    """The rows whose inputs repeat because few inputs are possible, and not by being copied.

    Kept together, they would leave the sides lopsided and test only on inputs never trained on.
    """
    distinct = len(_run_starts(ordered))
    if table.rows > 2 * distinct and (
        distinct < FEW_DISTINCT
        or table.rows >= MANY_COPIES * distinct
        or _possible_rows(table, columns) < 2 * distinct
    ):
        return np.ones(table.rows, dtype=bool)
    return _run_lengths(ordered) > max(MANY_COPIES, COMMON_SHARE * table.rows)


def _possible_rows(table: Table, columns: tuple[Column, ...]) -> float:
    if any(column.type == "text" for column in columns):
        return math.inf
    counts = table.frame.select(pl.col(column.key).n_unique() for column in columns).collect()
    return math.prod(counts.row(0))


def _told_apart(table: Table, content: Hashes, rows: Positions) -> Hashes:
    """A key of its own for each of these rows, which come sorted by content and label.

    With no identifier, a row is "the third with these inputs and this label". Counting in the
    file's order instead would make the metrics depend on that order.
    """
    # Whatever orders these rows is in their key, or a new row would take an old one's number.
    outcomes = table.having("target", "weight", "score", "prediction")
    names = table.having("id", "identifier") or outcomes
    key = content[rows] + hash_rows(table, names, rows=rows)
    starts = _run_starts(key)
    occurrence = np.arange(len(rows)) - np.repeat(starts, np.diff(starts, append=len(rows)))
    return mix(mix(key) + occurrence.astype(np.uint64))


def _run_starts(ordered: Hashes) -> Positions:
    return np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1]]))


def _run_lengths(ordered: Hashes) -> Positions:
    """For each entry, how many entries equal it."""
    lengths = np.diff(_run_starts(ordered), append=len(ordered))
    return np.repeat(lengths, lengths)
