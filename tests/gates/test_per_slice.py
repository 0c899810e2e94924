import numpy as np
import polars as pl

from tests.gates.nightly import NO_WORSE, SUPPLIED, Nightly, scored_orders

RULES = [
    NO_WORSE | {"slice": "SHOP"},
    NO_WORSE | {"slice": "shop", "metric": "accuracy"},
    {"metric": "accuracy", "at_least": 0.78, "slice": "shop"},
    NO_WORSE,
]


def shops(seed):
    table = scored_orders(9000, seed, first_id=seed * 9000)
    return table.with_columns(shop=pl.format("s{}", pl.int_range(pl.len()) % 60))


def test_one_broken_slice_among_many_fails_and_luck_does_not(tmp_path):
    nightly = Nightly(tmp_path, {"models": SUPPLIED, "slices": ["shop"], "gates": RULES})
    nightly.run(shops(0))
    healthy = nightly.run(shops(1))
    assert healthy.status == "passed"
    # The true accuracy is 0.82, so some of 60 small slices fall below the floor by luck.
    assert healthy.gates[2].outcome == "warn"

    noise = pl.Series(np.random.default_rng(0).random(9000))
    broken = shops(2).with_columns(p=pl.when(pl.col("shop") == "s7").then(noise).otherwise("p"))
    *sliced, overall = nightly.run(broken).gates
    assert overall.outcome != "fail"
    for gate in sliced:
        assert [one.slice for one in gate.slices if one.outcome == "fail"] == ["shop=s7"]
        assert gate.outcome == "fail"
        assert "shop=s7" in gate.message


def test_a_slice_with_nothing_to_test_does_not_pass_silently(tmp_path):
    table = scored_orders(400).with_columns(shop=pl.col("late") + " shop")
    rule = {"metric": "roc_auc", "at_least": 0.6, "slice": "shop"}
    result = Nightly(tmp_path, {"models": SUPPLIED, "slices": ["shop"], "gates": [rule]}).run(table)
    assert result.gates[0].outcome == "warn"
