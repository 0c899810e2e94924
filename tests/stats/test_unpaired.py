import pytest

from fourfold.records.performance import Estimate
from fourfold.stats.intervals import wilson
from fourfold.stats.unpaired import unpaired


def test_newcombes_example():
    """Newcombe (1998), Statistics in Medicine 17: 56/70 - 48/80 by method 10."""
    a, b = Estimate(48 / 80, *wilson(48, 80)), Estimate(56 / 70, *wilson(56, 70))
    found = unpaired("recall", a, b).difference
    assert (found.value, found.low, found.high) == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_what_is_missing_stays_missing():
    assert unpaired("f1", Estimate(None, note="why"), Estimate(1)).difference.note == "why"
    assert unpaired("f1", Estimate(0.5), Estimate(1, 0.9, 1)).difference == Estimate(0.5)
