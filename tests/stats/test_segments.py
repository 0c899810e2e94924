import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold.stats.segments import Segments, order_of, renumbered, totals


@given(st.lists(st.lists(st.integers(-9, 9), max_size=4), min_size=1, max_size=5))
def test_each_segment_stands_alone(parts):
    segments = Segments.of([len(part) for part in parts])
    values = np.array([value for part in parts for value in part], dtype=float)
    assert segments.sum(values).tolist() == [sum(part) for part in parts]
    assert segments.dot(values, values).tolist() == [sum(v * v for v in part) for part in parts]
    from_end = [sum(part[k:]) for part in parts for k in range(len(part))]
    assert segments.accumulate(values.copy(), -1).tolist() == from_end
    segments.sort(values)
    assert values.tolist() == [value for part in parts for value in sorted(part)]


def test_a_heavy_segment_costs_a_light_one_no_precision():
    segments, values = Segments.of([1, 2]), np.array([1e30, 1.0, 2.0])
    assert segments.sum(values)[1] == segments.accumulate(values)[-1] == 3


@pytest.mark.parametrize(("low", "high"), [(0, 3), (5, 300_000), (-4, 4), (0, 1 << 40)])
def test_renumbering(low, high):
    codes = np.random.default_rng(0).integers(low, high, 100_000)
    values, dense, counts = np.unique(codes, return_inverse=True, return_counts=True)
    assert all(map(np.array_equal, renumbered(codes), (dense, values, counts)))


@pytest.mark.parametrize("kinds", [2, 500, 100_000])
def test_order_and_totals(kinds):
    codes = np.random.default_rng(0).integers(kinds, size=140_000)
    assert np.array_equal(order_of(codes, kinds), np.argsort(codes, kind="stable"))
    assert np.array_equal(totals(codes, kinds, codes), np.bincount(codes, codes, kinds))
