import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fourfold.stats.intervals import critical, two_sided_p, wilson


@given(st.integers(0, 200), st.integers(0, 200))
def test_wilson_equals_scipy(hits, misses):
    if not hits + misses:
        assert wilson(0, 0) == (0, 1)
        return
    expected = stats.binomtest(hits, hits + misses).proportion_ci(method="wilson")
    assert wilson(hits, hits + misses) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(("freedom", "reach"), [(1, 12.7062), (4, 2.7764), (None, 1.96)])
def test_critical_values_are_those_of_the_tables(freedom, reach):
    assert critical(freedom) == pytest.approx(reach, abs=1e-4)
    assert two_sided_p(-critical(freedom), freedom) == pytest.approx(0.05)
