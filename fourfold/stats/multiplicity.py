"""P-values adjusted for the number of tests. Both functions keep the order given."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's step-down adjustment, which bounds the chance of any false discovery."""
    adjusted = np.array(p_values, dtype=np.float64)
    order = np.argsort(adjusted)
    adjusted[order] = np.maximum.accumulate(adjusted[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1.0)


def benjamini_hochberg(p_values: ArrayLike) -> NDArray[np.float64]:
    """Q-values, which bound the expected share of false discoveries."""
    adjusted = np.array(p_values, dtype=np.float64)
    order = np.argsort(adjusted)[::-1]
    ranks = np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum.accumulate(adjusted[order] * len(order) / ranks)
    return np.minimum(adjusted, 1.0)
