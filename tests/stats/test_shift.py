import numpy as np
import pytest
from scipy.stats import power_divergence

from fourfold.stats.shift import shift


@pytest.mark.parametrize("rows", [30, 300, 30_000])
def test_chance_alone_is_rarely_taken_for_a_shift(rows):
    random, shares = np.random.default_rng(0), [0.3, 0.3, 0.2, 0.1, 0.05, 0.03, 0.01, 0.01]
    draws = random.multinomial(rows, shares, size=(1000, 2)) / rows
    assert np.mean([shift(a, rows, b, rows).p_value < 0.05 for a, b in draws]) <= 0.05


def test_the_p_value_bounds_freeman_and_tukeys():
    before, after = np.array([0.5, 0.3, 0.2]), np.array([0.45, 0.3, 0.25])
    exact = power_divergence(after * 1000, before * 1000, lambda_="freeman-tukey").pvalue
    assert exact < shift(before, 1e12, after, 1000).p_value < 30 * exact


def test_the_effect_runs_from_the_same_to_nothing_in_common():
    assert shift([0.5, 0.5], 100, [0.5, 0.5], 100).effect == 0
    assert shift([1, 0], 1e6, [0, 1], 1e6).effect == pytest.approx(1)
