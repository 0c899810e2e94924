import numpy as np
import pytest

from fourfold.stats.codes import renumbered, totals


@pytest.mark.parametrize(("low", "high"), [(0, 3), (5, 300_000), (-4, 4), (0, 1 << 40)])
def test_renumbering(low, high):
    codes = np.random.default_rng(0).integers(low, high, 100_000)
    values, dense, counts = np.unique(codes, return_inverse=True, return_counts=True)
    assert all(map(np.array_equal, renumbered(codes), (dense, values, counts)))


def test_totals_over_several_stretches():
    codes = np.random.default_rng(0).integers(7, size=140_000)
    assert np.array_equal(totals(codes, 9, codes), np.bincount(codes, codes, 9))
