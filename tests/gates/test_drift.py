import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold.gates.distribution import Values, describe, in_bins
from tests.gates.nightly import SUPPLIED, Nightly, check, scored_orders


def with_more(frame):
    return frame.with_columns(
        pl.col("noise").alias("^x$"),
        flag=(pl.col("noise") > 1.5).cast(pl.Float64),
        size=pl.col("minor").round(1),
    )


def test_drift_is_ranked_by_effect_and_says_what_moved(tmp_path):
    nightly = Nightly(tmp_path, {"models": SUPPLIED, "gates": []})
    nightly.run(with_more(scored_orders(20_000)))
    moved = with_more(scored_orders(20_000, seed=1)).with_columns(
        pl.col("noise") + 2,
        pl.col("key") + 0.08,
        pl.col("shop").replace("north", "south"),
        pl.col("flag").replace(0, -1),
        pl.when(pl.int_range(pl.len()) % 10 > 0).then("minor"),
        size=pl.format("about {}", "size"),
    )
    result = nightly.run(moved)
    drift = {one.name: one for one in result.drift}
    drifted = [one.name for one in result.drift if one.drifted]
    assert drifted == ["size", "flag", "noise", "shop", "minor"]
    assert list(check(result, "drift").columns) == drifted
    # The Hellinger distance of two normal distributions, of which binning loses a little.
    assert drift["noise"].effect == pytest.approx(np.sqrt(1 - np.exp(-(2**2) / 8)), abs=0.05)
    assert drift["key"].effect == pytest.approx(0.08 / np.sqrt(8), abs=0.01)
    assert drift["minor"].detail == "missing in 0.0% of rows before, 10.0% now"
    assert drift["shop"].detail.startswith("a value that has gone")
    assert drift["size"].detail == "was a number, and is a category now"


def test_labels_and_scores_drift_too(tmp_path):
    nightly = Nightly(tmp_path, {"models": SUPPLIED, "gates": []})
    nightly.run(table := scored_orders(4000))
    result = nightly.run(table.filter((pl.col("late") == "no") | (pl.col("noise") > 1)))
    drifted = {one.kind: one.detail for one in result.drift if one.drifted}
    assert drifted["label"].startswith('"yes" in ')
    assert "score" in drifted


@given(st.lists(st.none() | st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_shares_sum_to_one_whatever_the_order(values):
    series = pl.Series(values, dtype=pl.Float64)
    found = describe(Values(series), "number")
    assert sum(found.shares) == pytest.approx(1)
    assert in_bins(Values(series.reverse()), found).shares == found.shares


def test_a_narrower_float_moves_no_value():
    values = pl.Series([0.1, 0.7, 0.7, 0.7, 0.9] * 20)
    found = describe(Values(values), "number")
    assert in_bins(Values(values.cast(pl.Float32)), found).shares == found.shares
