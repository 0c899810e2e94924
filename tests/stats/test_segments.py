import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fourfold.stats.segments import Segments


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


def test_a_long_segment_is_sorted_whole():
    values = np.random.default_rng(0).integers(1000, size=300_001)
    expected = np.append(values[0], np.sort(values[1:]))
    Segments.of([1, 300_000]).sort(values)
    assert np.array_equal(values, expected)
