"""How far apart two samples are, from the shares of their rows in the same bins."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Shift:
    effect: float
    """Hellinger distance, less the part that sampling alone gives: from 0 to 1."""
    p_value: float
    """An upper bound, for the hypothesis that both samples have one distribution."""


def shift(before: ArrayLike, size_before: float, after: ArrayLike, size_after: float) -> Shift:
    """The sizes count independent rows."""
    a, b = np.asarray(before, dtype=np.float64), np.asarray(after, dtype=np.float64)
    squared = float(np.sum((np.sqrt(a) - np.sqrt(b)) ** 2) / 2)
    freedom = int(np.count_nonzero(a + b)) - 1
    # Freeman and Tukey: this multiple of the squared distance is chi-squared by chance alone.
    scale = 8 * size_before * size_after / (size_before + size_after)
    if freedom < 1 or scale * squared <= freedom:
        return Shift(0.0, 1.0)
    # Chernoff's bound errs on the quiet side, which makes up for bins with few rows.
    ratio = scale * squared / freedom
    tail = math.exp(freedom / 2 * (1 + math.log(ratio) - ratio))
    return Shift(math.sqrt(squared - freedom / scale), tail)
