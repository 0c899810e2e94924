"""The shares in which a model scores its rows.

Only the data decides them, so that no result depends on how many machines there are.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold.data.sides import TRAIN, Split
from fourfold.data.table import Positions
from fourfold.metrics.scored import Answers

BATCH = 50_000
"""How many rows a model is given at once."""
_FEWEST_BATCHES = 2
_MOST_PARTITIONS = 16
"""Each partition reads through the whole table for its rows, so their number is bounded."""


def partitions(split: Split) -> int:
    rows = int(np.count_nonzero(split.side != TRAIN))
    return max(1, math.ceil(rows / _size(rows)))


def partition(split: Split, part: int) -> Positions:
    """A share of `split.scored`, in content order."""
    assert split.order is not None
    rows = split.order[split.side[split.order] != TRAIN]
    size = _size(len(rows))
    return rows[part * size : (part + 1) * size].astype(np.int64)


def joined(parts: Sequence[Answers]) -> Answers:
    """The answers of all partitions, in the table's order."""
    order = np.argsort(np.concatenate([part.rows for part in parts]))
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])[order]
        for name in ("rows", "score", "prediction")
        if getattr(parts[0], name) is not None
    }
    return replace(parts[0], **arrays)


def _size(rows: int) -> int:
    return BATCH * max(_FEWEST_BATCHES, math.ceil(rows / _MOST_PARTITIONS / BATCH))
