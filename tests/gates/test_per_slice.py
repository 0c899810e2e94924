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


def test_an_own_metric_can_fail_on_a_slice_and_is_not_compared_once_rewritten(tmp_path):
    source = tmp_path / "hits.py"
    source.write_text("def hits(a, b): return (a == b).mean()")
    rules = [
        {"metric": "hits", "at_least": 0.7, "slice": "shop"},
        NO_WORSE | {"metric": "hits", "slice": "shop"},
        NO_WORSE | {"metric": "hits"},
    ]
    own = {"hits": {"function": f"{source}:hits", "better": "higher"}}
    settings = {"models": SUPPLIED, "slices": ["shop"], "gates": rules, "metrics": own}
    nightly, table = Nightly(tmp_path, settings), scored_orders(600)
    assert nightly.run(table).status == "passed"

    source.write_text("def hits(a, b): return (a == b).mean()  # The same metric.")
    turned = pl.when(pl.col("shop") == "east").then(1 - pl.col("p")).otherwise("p")
    gates = nightly.run(scored_orders(600, 1, first_id=600).with_columns(p=turned)).gates
    assert [gate.outcome for gate in gates] == ["fail", "warn", "fail"]
    assert [gate.slices[0].slice for gate in gates[:2]] == ["shop=east"] * 2

    source.write_text("def hits(a, b): return 100 * (a == b).mean()")
    overall = nightly.run(table).gates[-1]
    assert overall.outcome == "warn"
    assert "the function behind hits gave other values" in overall.message
