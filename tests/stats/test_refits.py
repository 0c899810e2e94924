import pytest
from scipy import stats

from fourfold.stats.refits import FITS, other_seeds, with_refits
from fourfold.stats.variance import Spread


def test_with_no_doubt_about_the_rows_it_is_welchs_test():
    a, b = [0.70, 0.72, 0.71, 0.75, 0.69], [0.74, 0.741, 0.745, 0.73, 0.75]
    welch, found = stats.ttest_ind(a, b, equal_var=False), with_refits(Spread(0.0), a, b)
    assert found.freedom == pytest.approx(welch.df)
    assert (sum(a) - sum(b)) / 5 / found.error == pytest.approx(welch.statistic)


def test_the_variances_add_up():
    assert with_refits(Spread(2.0), [1, 3], [5]).variance == pytest.approx(3.0)
    assert with_refits(Spread(2.0, 4), [1, 1], []) == Spread(2.0, 4)


def test_neighbouring_seeds_share_no_fit():
    assert len({fit for seed in range(20) for fit in (seed, *other_seeds(seed))}) == 20 * FITS
