"""How much a result owes to the seed that trained the model."""

import statistics
from collections.abc import Sequence

import numpy as np

from fourfold.stats.variance import Spread

FITS = 5
"""Of each side: the declared one, and the rest with other seeds."""


def other_seeds(seed: int) -> list[int]:
    """Not the next few numbers, or the two sides of a change of seed would share their fits."""
    return (np.random.SeedSequence(seed).generate_state(FITS - 1) >> 1).tolist()


def with_refits(paired: Spread, *sides: Sequence[float]) -> Spread:
    """Adds the variance of each side's mean, with Satterthwaite's degrees of freedom."""
    fits = [
        Spread(statistics.variance(side) / len(side), len(side) - 1)
        for side in sides
        if len(side) > 1
    ]
    if not any(part.variance for part in fits):
        return paired
    parts = [paired, *fits]
    total = sum(part.variance for part in parts)
    doubt = sum((part.variance / total) ** 2 / part.freedom for part in parts if part.freedom)
    return Spread(total, 1 / doubt)
