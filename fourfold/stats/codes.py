"""Counting and ordering integer codes, in less time and memory than NumPy's general functions."""

import numpy as np

from fourfold.stats.segments import Array

_STRETCH = 1 << 16
_SPARSEST = 4
"""Up to so many possible codes for each row, counting them is quicker than sorting them."""


def totals(codes: Array, kinds: int, values: Array | None = None) -> Array:
    """For each code, its rows or their values' sum. NumPy copies the codes, so it gets a few."""
    stretch = max(_STRETCH, _SPARSEST * kinds)
    found = np.bincount(codes[:stretch], None if values is None else values[:stretch], kinds)
    for start in range(stretch, len(codes), stretch):
        at = slice(start, start + stretch)
        found += np.bincount(codes[at], None if values is None else values[at], kinds)
    return found


def renumbered(codes: Array) -> tuple[Array, Array, Array]:
    """Integers as indices into their distinct values; those values, rising; and their counts."""
    top = int(codes.max(initial=0))
    if codes.min(initial=0) < 0 or top > _SPARSEST * len(codes):
        values, dense, counts = np.unique(codes, return_inverse=True, return_counts=True)
        return dense, values, counts
    counts = totals(codes, top + 1)
    values = counts.nonzero()[0]
    if len(values) < len(counts):
        codes = (np.cumsum(counts > 0) - 1).astype(codes.dtype)[codes]
    return codes, values, counts[values]
