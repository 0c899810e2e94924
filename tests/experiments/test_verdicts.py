import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fourfold.experiments.verdicts import judge
from tests.experiments.samples import decisions, misses, trial

NOISE = np.random.default_rng(0).normal(size=(11, 4000))


def judged(*arguments, **keys):
    return judge({"h": trial(*arguments, **keys)})["h"]


def flipped(right, fixed, broken, wrong, **others):
    """Two models on positive rows, by how many rows each gets right."""
    sizes = [right, fixed, broken, wrong]
    label = np.ones(sum(sizes))
    return [
        decisions(label, np.repeat(side, sizes), **others) for side in ([1, 0, 1, 0], [1, 1, 0, 0])
    ]


@pytest.mark.parametrize(
    ("cells", "keys", "verdict", "words"),
    [
        ((700, 80, 20, 200), {}, "supported", "reaches the margin of 0.00280"),
        ((700, 20, 80, 200), {}, "refuted", "clearly got worse"),
        ((700, 80, 20, 200), {"margin": 0.1}, "refuted", "clearly less than the margin"),
        ((700, 80, 20, 200), {"margin": 0.07}, "inconclusive", "falls short of the margin"),
        ((700, 80, 20, 200), {"margin": 0.06}, "supported", "reaches"),
        ((700, 55, 45, 200), {}, "inconclusive", "could be chance"),
        ((4, 0, 0, 1), {}, "inconclusive", "not ruled out"),
        ((0, 3, 0, 0), {}, "inconclusive", "could be chance"),
        ((0, 5, 0, 0), {}, "inconclusive", "could be chance"),
        ((70_000, 0, 0, 30_000), {}, "refuted", "clearly less"),
    ],
)
def test_the_three_verdicts(cells, keys, verdict, words):
    found = judged(*flipped(*cells), "recall", **keys)
    assert (found.verdict, words in found.reason) == (verdict, True), found.reason


def test_a_loss_improves_by_falling():
    large, small = misses(NOISE[0]), misses(0.9 * NOISE[0])
    found = judged(large, small, "rmse")
    assert found.verdict == "supported" and found.difference.high < 0
    assert found.margin == pytest.approx(0.01 * np.sqrt(np.mean(NOISE[0] ** 2)))
    assert judged(small, large, "rmse").verdict == "refuted"
    assert judged(large, misses(0.999 * NOISE[0]), "rmse").verdict == "refuted"


def test_two_rows_that_differ_alike_settle_nothing():
    better, worse = misses(np.ones(2)), misses(np.full(2, 2.0))
    assert judged(better, worse, "mae").verdict == judged(worse, better, "mae").verdict
    assert judged(better, worse, "mae").verdict == "inconclusive"


def test_a_metric_with_nothing_to_measure_is_inconclusive():
    found = judged(decisions([0, 0], [0, 1]), decisions([0, 0], [0, 0]), "recall")
    assert (found.verdict, found.baseline, found.adjusted_p_value) == ("inconclusive", None, None)


def test_no_threshold_moves_a_ranking():
    score = np.array([0.1, 0.4, 0.6, 0.9])
    sides = (decisions([0, 1, 0, 1], score >= at, score=score) for at in (0.5, 0.3))
    found = judged(*sides, "roc_auc", {"threshold": 0.3})
    assert found.verdict == "refuted" and "name a metric such as recall" in found.reason


def test_holm_asks_more_of_each_of_many_hypotheses():
    marginal, nothing = (trial(*flipped(700, n, 40, 200), "recall") for n in (62, 40))
    assert judge({"a": marginal})["a"].verdict == "supported"
    found = judge({"a": marginal, "b": nothing, "c": nothing})["a"]
    assert found.adjusted_p_value == pytest.approx(3 * found.p_value)
    assert found.verdict == "inconclusive" and "among 3 hypotheses" in found.reason


@pytest.mark.parametrize(
    ("allowed", "outcome", "verdict"),
    [(0.1, "held", "supported"), (0.09, "doubtful", "inconclusive"), (0.02, "broken", "refuted")],
)
def test_guards(allowed, outcome, verdict):
    label = np.repeat([1, 0], 500)
    before, after = (np.arange(1000) % 10 < n for n in (4, 5))
    sides = decisions(label, before), decisions(label, after)
    found = judged(*sides, "recall", guard={"specificity": allowed})
    assert found.guards[0].difference.value == pytest.approx(-0.1)
    assert (found.guards[0].outcome, found.verdict) == (outcome, verdict)


def test_a_guard_that_cannot_be_measured_withholds_support():
    found = judged(*flipped(700, 80, 20, 200), "recall", guard={"specificity": 0.1})
    assert (found.guards[0].outcome, found.verdict) == ("unmeasured", "inconclusive")
    assert "cannot be measured" in found.reason


def test_a_lucky_seed_is_not_a_gain():
    before = [misses(scale * NOISE[0]) for scale in (1.05, 0.97, 1.0, 1.02, 0.96)]
    after = [misses(scale * NOISE[0]) for scale in (0.95, 1.03, 1.0, 0.98, 1.01)]
    assert judged(before[0], after[0], "mae").verdict == "supported"
    found = judged(before, after, "mae")
    welch = stats.ttest_ind(found.experiment_fits, found.baseline_fits, equal_var=False)
    assert found.verdict == "inconclusive"
    assert found.baseline == pytest.approx(np.abs(NOISE[0]).mean())
    assert found.baseline_fits[0] == pytest.approx(1.05 * found.baseline)
    assert found.difference.value == pytest.approx(found.experiment - found.baseline)
    assert found.p_value == pytest.approx(welch.pvalue, rel=0.01)


def test_a_gain_that_lies_in_few_groups_or_folds_is_not_supported():
    assert judged(*flipped(700, 100, 0, 200), "recall").verdict == "supported"
    for unit in ("cluster", "fold"):
        sides = flipped(700, 100, 0, 200, **{unit: np.arange(1000) // 100})
        assert judged(*sides, "recall").verdict == "inconclusive"


def test_the_rows_said_to_settle_it_do():
    cells = np.array([700, 55, 45, 200])
    growth = judged(*flipped(*cells), "recall").rows_needed / cells.sum()
    assert judged(*flipped(*(cells * growth).astype(int)), "recall").verdict == "supported"
    assert judged(*flipped(*(cells * growth / 3).astype(int)), "recall").verdict == "inconclusive"


def test_what_got_worse_in_exchange_is_listed():
    label = np.repeat([1, 0], 500)
    before, after = decisions(label, np.arange(1000) < 400), decisions(label, np.arange(1000) < 550)
    assert [one.metric for one in judged(before, after, "recall").worsened] == ["precision"]


def test_equally_good_models_are_seldom_told_apart_and_a_real_gain_mostly_is():
    random = np.random.default_rng(1)

    def supported(gain):
        chances = [0.7, 0.05 + gain / 2, 0.05 - gain / 2, 0.2]
        runs = (flipped(*random.multinomial(2000, chances)) for _ in range(200))
        return np.mean([judged(*sides, "recall").verdict == "supported" for sides in runs])

    assert supported(0.0) <= 0.05
    assert supported(0.0025 + 3 * np.sqrt(0.1 / 2000)) >= 0.8


@given(st.tuples(*[st.integers(0, 60)] * 4).filter(sum))
def test_a_change_and_its_undoing_are_never_both_supported(cells):
    before, after = flipped(*cells)
    forth, back = judged(before, after, "recall"), judged(after, before, "recall")
    assert forth.difference.value == pytest.approx(-back.difference.value)
    assert forth.verdict != "supported" or back.verdict == "refuted"
