"""Folds for cross-validation: stratified, with every unit whole."""

import numpy as np
from numpy.typing import NDArray

from fourfold.data.hashing import Hashes
from fourfold.data.table import Table
from fourfold.faults import DataError

DEFAULT_FOLDS = 5


def deal_folds(table: Table, key: Hashes, asked: int | None) -> NDArray[np.int8]:
    """Deals the units round the folds like cards: rare classes first, and large units first."""
    _, unit, size = np.unique(key, return_inverse=True, return_counts=True)
    rarity = _rarity(table)
    stratum = np.full(len(size), rarity.max())
    np.minimum.at(stratum, unit, rarity)
    members = np.bincount(unit, weights=rarity == stratum[unit])
    # With more folds than units of the rarer class, some fold would have no ranking metric.
    most = np.count_nonzero(stratum == stratum.min()) if table.task == "binary" else len(size)
    folds = asked or max(2, min(DEFAULT_FOLDS, int(most)))
    if len(size) < folds:
        kind = "group(s)" if table.having("group") else "distinct row(s) or time(s)"
        advice = "Lower split.folds, or add data." if len(size) > 1 else "Add data."
        raise DataError(
            f"{table.parts[0]} has {len(size)} {kind}, too few for {folds} folds.\n{advice}"
        )
    fold = np.empty(len(size), dtype=np.int8)
    fold[np.lexsort([-size, -members, stratum])] = np.arange(len(size)) % folds
    return fold[unit]


def _rarity(table: Table) -> NDArray[np.intp]:
    """Each row's class, numbered from the rarest. A regression is one class."""
    if not table.classes:
        return np.zeros(table.rows, dtype=np.intp)
    counts = np.bincount(table.label, minlength=len(table.classes))
    return np.argsort(np.lexsort([np.array(table.classes), counts]))[table.label]
