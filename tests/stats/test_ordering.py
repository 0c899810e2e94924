import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold.stats.ordering import by_code, rising
from fourfold.stats.segments import Segments

NEIGHBOURS = [sign * (1 + k * 2.0**-52) for k in range(4) for sign in (-1, 1)] + [0.0, -0.0, 5e-324]
NUMBERS = st.sampled_from(NEIGHBOURS) | st.floats(allow_nan=False)


@pytest.mark.parametrize("kinds", [2, 500, 100_000])
def test_codes_keep_their_order_among_equals(kinds):
    codes = np.random.default_rng(0).integers(kinds, size=70_000)
    order, segments = by_code(codes, kinds)
    assert np.array_equal(order, np.argsort(codes, kind="stable"))
    assert np.array_equal(segments.sizes, np.bincount(codes, minlength=kinds))


@given(st.lists(st.lists(NUMBERS, max_size=12), min_size=1, max_size=4))
def test_numbers_rise_in_each_segment_down_to_their_last_bit(parts):
    values = np.array([value for part in parts for value in part])
    segments = Segments.of([len(part) for part in parts])
    expected = np.lexsort((values, np.repeat(np.arange(len(parts)), segments.sizes)))
    assert rising(values, segments).tolist() == expected.tolist()
