"""The defaults that follow the size of a table, which proposals must know as well as training."""

import math
from collections.abc import Sequence
from statistics import median_low

MANY_ROWS = 50_000
ROWS_PER_TREE = 130_000
"""The most rows that one tree of a forest draws; other trees see the others."""
PRUNING_ROWS = 20_000
"""The most rows on which a decision tree tries sizes of leaf."""
_FEW_ROWS = 5_000
_CLASS_LEAF, _VALUE_LEAF = 0.38, 0.2
"""The rows in a forest's leaf, as a multiple of the fourth root of the tree's rows."""


def boosting_depth(rows: int, has_text: bool, only_text: bool) -> int:
    """A term splits off few rows, so with text many small trees do more than a few deep ones."""
    if has_text:
        return 3 if only_text else 4
    return 4 if rows < _FEW_ROWS else 6 if rows < MANY_ROWS else 8


def forest_leaf_rows(rows: int, class_rows: Sequence[int], only_text: bool) -> int:
    """Leaves grow slowly with the rows. Many classes, rare classes and words need small ones."""
    rows, factor = min(rows, ROWS_PER_TREE), _VALUE_LEAF
    if classes := len(class_rows):
        rows = min(rows, classes**2 * median_low(class_rows))
        factor = _CLASS_LEAF / max(classes - 1, 1)
    return 1 if only_text else max(1, round(factor * rows**0.25))


def largest_leaf_rows(rows: int) -> int:
    """Where a decision tree's search for its size of leaf starts."""
    return round(2 * math.sqrt(min(rows, PRUNING_ROWS)))
