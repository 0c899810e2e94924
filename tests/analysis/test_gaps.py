import numpy as np
import pytest
from scipy.stats import binomtest

from fourfold.analysis.gaps import find_gaps
from fourfold.analysis.means import Means
from tests.analysis.worlds import scored, unsplit
from tests.tables import make_table


def gaps(shop, labels, flagged):
    table = make_table({"label": labels.astype(int), "shop": shop})
    model = scored(table, unsplit(table), prediction=flagged.astype(int))
    found = find_gaps(table, (("shop",),), model.rows, model.predictions, labels != flagged)
    return {gap.measure: gap for gap in found}


def test_rates_and_their_gap_match_published_intervals():
    # Newcombe (1998), example (a): 56 of 70 against 48 of 80.
    flagged = np.concatenate([np.arange(70) < 56, np.arange(80) < 48, np.ones(40, dtype=bool)])
    shop = ["a"] * 70 + ["b"] * 80 + ["a", "b"] * 20
    found = gaps(shop, np.arange(190) >= 150, flagged)
    gap = found["false_positive_rate"]
    assert (gap.highest.group, gap.highest.rows, gap.lowest.group) == ("shop=a", 70, "shop=b")
    bounds = binomtest(56, 70).proportion_ci(method="wilson")
    assert (gap.highest.rate.low, gap.highest.rate.high) == pytest.approx(bounds)
    assert (gap.difference.low, gap.difference.high) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert gap.clear and not found["false_negative_rate"].clear
    assert found["precision"].highest.rate.value == 20 / 68


def test_the_widest_of_many_equal_groups_is_seldom_a_clear_gap():
    clear = 0
    for seed in range(30):
        random = np.random.default_rng(seed)
        shop, labels, flagged = random.integers(20, size=3000), *(random.random((2, 3000)) < 0.3)
        clear += gaps(shop.astype(str), labels, flagged)["false_positive_rate"].clear
    assert clear <= 3


def test_copies_within_clusters_and_scaled_weights_add_no_certainty():
    happened, zeros = np.arange(200) < 60, np.zeros(2000, dtype=int)
    plain = Means.of(happened, zeros[:200], 1, None, None).estimate(0)
    heavy = Means.of(happened, zeros[:200], 1, np.full(200, 9.0), None).estimate(0)
    copies = Means.of(happened.repeat(10), zeros, 1, None, np.arange(2000) // 10).estimate(0)
    assert (heavy.low, heavy.high) == pytest.approx((plain.low, plain.high))
    assert (copies.low, copies.high) == pytest.approx((plain.low, plain.high), abs=0.002)


def test_batches_give_the_variance_between_whole_clusters(monkeypatch):
    monkeypatch.setattr("fourfold.analysis.means.STRETCH_ROWS", 64)
    random = np.random.default_rng(0)
    cluster, weight = random.integers(30, size=500), random.lognormal(size=500)
    values, among = random.normal(size=30)[cluster], random.random(500) < 0.7
    found = Means.of(values, np.zeros(500, dtype=int), 1, weight, cluster, among)
    mass = np.bincount(cluster, weight * among)
    mean, units = np.average(values, weights=weight * among), mass.sum() ** 2 / (mass**2).sum()
    deviations = np.bincount(cluster, weight * among * (values - mean)) / mass.sum()
    assert (found.rows[0], found.mean[0]) == pytest.approx((among.sum(), mean))
    assert found.variance[0] == pytest.approx((deviations**2).sum() * units / (units - 1))
