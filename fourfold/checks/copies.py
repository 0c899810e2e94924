"""Rows that a model cannot tell apart."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fourfold.checks.codes import passed, skipped, warned
from fourfold.data.hashing import Hashes, hash_rows
from fourfold.data.sides import Split
from fourfold.data.table import Column, Positions, Table
from fourfold.phrases import counted
from fourfold.records.checks import Check

_DUPLICATES, _CONFLICTS = "duplicate-rows", "conflicting-labels"
_COLUMNS_AT_ONCE = 8


def copies(table: Table, split: Split, columns: Sequence[Column]) -> tuple[Check, Check]:
    """The checks for duplicate rows and for conflicting labels."""
    if not columns:
        reason = "No model is trained on a column."
        return skipped(_DUPLICATES, reason), skipped(_CONFLICTS, reason)
    rows, inputs = _repeated(table, columns)
    part = split.side if split.fold is None else split.fold
    repeated = pl.DataFrame(
        {"position": rows, "inputs": inputs, "label": table.label[rows], "part": part[rows]}
    )
    return _duplicates(table, repeated), _conflicts(table, repeated)


def _repeated(table: Table, columns: Sequence[Column]) -> tuple[Positions, Hashes]:
    """The rows whose inputs occur again. The first few columns usually rule out most rows."""
    rows: Positions = np.arange(table.rows)
    inputs = np.zeros(table.rows, dtype=np.uint64)
    for start in range(0, len(columns), _COLUMNS_AT_ONCE):
        inputs += hash_rows(table, columns[start : start + _COLUMNS_AT_ONCE], rows=rows)
        again = pl.Series(inputs).is_duplicated().to_numpy()
        rows, inputs = rows[again], inputs[again]
        if not len(rows):
            break
    return rows, inputs


def _duplicates(table: Table, repeated: pl.DataFrame) -> Check:
    same = ("inputs", "label")
    later = repeated.filter(~pl.struct(same).is_first_distinct())
    if later.is_empty():
        return passed(_DUPLICATES, "No row repeats the features and label of another.")
    straddling = repeated.filter(pl.col("part").n_unique().over(same) > 1).height
    if straddling:
        effect = (
            f"{counted(straddling, 'row')} have a copy on another side of the split, which "
            "rewards memorizing.\nUnless they are separate cases that happen to agree, remove "
            "the copies."
        )
    else:
        effect = (
            "Copies stay on one side of the split, and each counts in the metrics.\n"
            "Remove them if they were made by accident."
        )
    return warned(
        _DUPLICATES,
        f"{table.where(later['position'][0])} repeats the features and label of an earlier row "
        f"({later.height:,} of {table.rows:,} rows do). {effect}",
    )


def _conflicts(table: Table, repeated: pl.DataFrame) -> Check:
    torn = repeated.filter(pl.col("label").n_unique().over("inputs") > 1)
    if torn.is_empty():
        return passed(_CONFLICTS, "Rows with the same features have the same label.")
    first = torn.row(0, named=True)
    other = torn.filter(pl.col("inputs") == first["inputs"], pl.col("label") != first["label"])
    return warned(
        _CONFLICTS,
        f"{table.where(first['position'])} and {table.where(other['position'][0])} have the same "
        f"features but different labels ({torn.height:,} of {table.rows:,} rows are in such "
        "conflicts), so no model can get them all right.\n"
        "Review these labels, or add a column that tells the rows apart.",
        [table.having("target")[0].name],
    )
