"""What about the labels makes a metric misleading."""

import numpy as np

from fourfold.data.table import Table

IMBALANCE = 2
TINY = 0.01
"""An actual value under this share of the typical size makes any miss a huge percentage."""


def majority_share(table: Table) -> tuple[str, float] | None:
    """The commonest class and its share, if it has most rows and over twice the rarest's."""
    counts = np.bincount(table.label, weights=table.weight, minlength=len(table.classes))
    share = float(counts.max() / counts.sum())
    if share > 0.5 and counts.max() > IMBALANCE * counts.min():
        return table.classes[counts.argmax()], share
    return None


def tiny_actuals(table: Table) -> tuple[int, int]:
    """How many of a regression's actual values are zero, and how many others are nearly so."""
    size = np.abs(table.label if table.weight is None else table.label[table.weight > 0])
    others = size[size > 0]
    tiny = np.count_nonzero(others < TINY * np.median(others)) if len(others) else 0
    return len(size) - len(others), int(tiny)
