"""What about the labels makes a metric misleading."""

import numpy as np
from numpy.typing import NDArray

from fourfold.data.table import Table

BALANCED, IMBALANCED = 1.5, 2
"""Rows of the commonest class for each row of the rarest."""
TINY = 0.01
"""An actual value under this share of the typical size makes any miss a huge percentage."""


def class_shares(table: Table) -> NDArray[np.float64]:
    counts = np.bincount(table.label, weights=table.weight, minlength=len(table.classes))
    return counts / counts.sum()


def is_balanced(table: Table) -> bool:
    shares = class_shares(table)
    return bool(shares.max() <= BALANCED * shares.min())


def majority_share(table: Table) -> tuple[str, float] | None:
    """The commonest class and its share, if it has most rows and over twice the rarest's."""
    shares = class_shares(table)
    if shares.max() > max(0.5, IMBALANCED * shares.min()):
        return table.classes[shares.argmax()], float(shares.max())
    return None


def tiny_actuals(table: Table) -> tuple[int, int]:
    """How many of a regression's actual values are zero, and how many others are nearly so."""
    size = np.abs(table.label if table.weight is None else table.label[table.weight > 0])
    others = size[size > 0]
    tiny = np.count_nonzero(others < TINY * np.median(others)) if len(others) else 0
    return len(size) - len(others), int(tiny)
