import subprocess
import sys
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

from fourfold import DataError, find_slices
from fourfold.analysis import weak_slices
from tests.analysis.worlds import chance, world


def wrong(slices):
    return [one for one in slices if one.kind == "wrong"]


def planted(rows=6000, seed=0, shift=-2.5):
    frame, odds, labels = world(rows, seed)
    defect = frame.select((pl.col("shop") == "b") & (pl.col("z") >= 0.5)).to_series().to_numpy()
    return frame, labels, odds + shift * defect


def test_a_planted_defect_is_reported_first_and_once():
    frame, labels, odds = planted()
    slices = find_slices(frame, labels, chance(odds))
    (found,) = wrong(slices)
    assert slices[0] is found
    assert (set(found.columns), found.direction) == ({"shop", "z"}, "fn")
    assert found.q_value < 1e-6
    assert found.observed.low > found.expected
    assert found.difference.low > 0
    assert found.share_of_errors > found.share_of_rows == pytest.approx(0.077, abs=0.02)
    assert found.rows == round(found.share_of_rows * slices.search.confirmed_on)


@pytest.mark.parametrize("broken", [0.0, 0.001, 0.5, 1.0])
def test_scores_that_are_broken_in_a_slice_do_not_pass_for_miscalibration(broken):
    frame, odds, labels = world(12_000)
    scores = np.where(frame["shop"] == "b", broken, chance(odds))
    assert 'shop = "b"' in wrong(find_slices(frame, labels, scores))[0].rule


@pytest.mark.parametrize("factor", [0, 100])
@pytest.mark.parametrize(("start", "columns"), [(-9, {"shop"}), (0.85, {"shop", "z"})])
def test_predictions_in_another_unit_are_blamed_on_their_slice(factor, start, columns):
    frame, odds, _ = world()
    truth = 10 + odds
    labels = truth + np.random.default_rng(1).normal(size=len(odds))
    broken = (frame["shop"] == "b") & (frame["z"] >= start)
    found = find_slices(frame, labels, predictions=truth * np.where(broken, factor, 1))
    assert set(found[0].columns) >= columns
    assert all('shop = "b"' in one.rule for one in wrong(found))


def test_two_defects_on_the_same_columns_are_both_found():
    frame, labels, odds = planted(12_000)
    other = frame.select((pl.col("shop") == "c") & (pl.col("z") < -0.5)).to_series().to_numpy()
    found = wrong(find_slices(frame, labels, chance(odds + 2.5 * other)))
    assert sorted(one.direction for one in found) == ["fn", "fp"]


@pytest.mark.parametrize(
    "distort",
    [chance, lambda odds: chance(3 * odds + 1), lambda odds: odds, lambda odds: np.exp(odds) + 5],
    ids=["perfect", "miscalibrated", "margins", "points"],
)
def test_a_model_that_ranks_perfectly_is_not_called_wrong(distort):
    worlds = (world(3000, seed) for seed in range(20))
    alarms = sum(bool(wrong(find_slices(f, labels, distort(odds)))) for f, odds, labels in worlds)
    assert alarms <= 2


def test_scores_that_are_not_probabilities_still_show_a_defect():
    frame, labels, odds = planted()
    (found,) = wrong(find_slices(frame, labels, 100 * odds, threshold=0))
    assert (set(found.columns), found.expected) == ({"shop", "z"}, None)


def test_of_two_halves_the_one_that_is_off_is_named():
    for seed in range(4):
        frame, odds, labels = world(seed=seed)
        side = np.arange(len(labels)) % 2 == seed % 2
        frame = frame.with_columns(side=np.where(side, "left", "right"))
        (found,) = wrong(find_slices(frame, labels, chance(odds + 1.5 * side)))
        assert (found.rule, found.direction) == ('side = "left"', "fp")


def test_a_noisy_slice_of_a_perfect_model_is_hard():
    frame, odds, _ = world()
    odds = np.where(frame["shop"] == "a", 0, 4 * np.sign(odds))
    labels = np.random.default_rng(1).random(len(odds)) < chance(odds)
    found = find_slices(frame, labels, chance(odds))
    assert [(one.rule, one.kind) for one in found] == [('shop = "a"', "hard")]


def test_predictions_without_scores_can_only_be_hard():
    frame, _, labels = world()
    flipped = (frame["shop"] == "a").to_numpy() & (frame["z"] > 0).to_numpy()
    found = find_slices(frame, labels, predictions=labels ^ flipped)
    assert [(set(one.columns), one.kind) for one in found] == [({"shop", "z"}, "hard")]


def test_shared_luck_is_no_defect_once_groups_are_declared():
    alarms = {"rows": 0, "groups": 0}
    for seed in range(6):
        frame, odds, _ = world(4000, seed)
        random, group = np.random.default_rng(seed), np.arange(4000) // 100
        labels = random.random(40)[group] < chance(odds)
        frame = frame.with_columns(size=random.normal(size=20)[group // 2])
        for unit, groups in (("rows", None), ("groups", group)):
            alarms[unit] += bool(wrong(find_slices(frame, labels, chance(odds), groups=groups)))
    assert alarms == {"rows": 6, "groups": 0}


def test_a_defect_is_found_across_groups():
    frame, labels, odds = planted()
    found = find_slices(frame, labels, chance(odds), groups=np.arange(6000) // 20)
    assert set(found[0].columns) == {"shop", "z"}


def test_weights_are_sampling_weights():
    frame, labels, odds = planted()
    weights = np.random.default_rng(0).uniform(0.5, 2, len(labels))
    small, large = (find_slices(frame, labels, chance(odds), weights=k * weights) for k in (1, 500))
    assert [one.rule for one in small] == [one.rule for one in large]
    assert small[0].value.low == pytest.approx(large[0].value.low)
    assert not wrong(find_slices(frame, labels, chance(odds), weights=(frame["shop"] != "b") * 1.0))


@pytest.mark.parametrize("columns", [["x", "z", "shop"], ["shop"]], ids=["distinct", "copies"])
@pytest.mark.parametrize("grouped", [False, True])
def test_the_order_of_rows_and_columns_changes_nothing(columns, grouped):
    frame, labels, odds = planted()
    groups, order = np.arange(6000) // 10, np.random.default_rng(0).permutation(6000)
    a, b = (
        find_slices(f, labels[rows], chance(odds[rows]), groups=groups[rows] if grouped else None)
        for f, rows in ((frame[columns], np.arange(6000)), (frame[columns[::-1]][order], order))
    )
    assert wrong(a)
    assert [(one.rule, one.rows) for one in a] == [(one.rule, one.rows) for one in b]
    assert [one.q_value for one in a] == pytest.approx([one.q_value for one in b])


def odd_columns(rows):
    random = np.random.default_rng(3)
    when = [
        datetime(2024, 1, 1) + timedelta(hours=int(h)) for h in random.integers(8760, size=rows)
    ]
    words = np.array([f"word{i}" for i in range(30)] + ["환불"])
    return pl.DataFrame(
        {
            "when": when,
            "note": [" ".join(random.choice(words, n)) for n in random.integers(2, 9, rows)],
            "age": pl.Series(np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows))),
            "^x$": random.choice(["it's", 'a "b"', "c\\d"], rows),
            "*": random.choice(np.float32([0.1, 0.7, 0.9]), rows),
            "town": [f"t{i}" for i in random.integers(45, size=rows)],
        }
    )


@pytest.mark.parametrize(
    ("defect", "rule"),
    [
        (lambda f: f["when"].dt.weekday() == 7, "weekday of when = Sunday"),
        (lambda f: f["when"].dt.hour() < 4, "hour of when < 4"),
        (lambda f: f["note"].str.contains("환불"), 'note contains "환불"'),
        (lambda f: f["note"].str.len_chars() < 32, "length of note < 32"),
        (lambda f: f["age"].is_nan(), "age is missing"),
        (lambda f: f.to_series(3).to_numpy() == "it's", '^x$ = "it\'s"'),
        (lambda f: f.to_series(4).to_numpy() == np.float32(0.7), "* = 0.7"),
        (lambda f: f["town"] == "t44", 'town = "t44"'),
    ],
)
def test_each_kind_of_condition(defect, rule):
    _, odds, labels = world()
    frame = odd_columns(len(labels))
    assert find_slices(frame, labels, chance(odds + 4 * np.array(defect(frame))))[0].rule == rule


def test_regression_uses_signed_and_absolute_residuals():
    frame, odds, _ = world()
    noise = np.random.default_rng(1).normal(size=len(odds)) * np.where(frame["shop"] == "c", 3, 1)
    predicted = 0.8 * odds + 2 * (frame["shop"] == "a").to_numpy()
    found = find_slices(frame["z", "shop"], odds + noise, predictions=predicted)
    assert [(one.rule, one.kind, one.direction) for one in found] == [
        ('shop = "a"', "wrong", "over"),
        ('shop = "c"', "hard", "both"),
    ]


@pytest.mark.parametrize("classes", [3, 10])
def test_multiclass(classes):
    frame, _, _ = world()
    random = np.random.default_rng(2)
    margins = 2 * random.normal(size=(frame.height, classes))
    labels = (margins + random.gumbel(size=margins.shape)).argmax(axis=1)

    def found(margins):
        scores = np.exp(margins) / np.exp(margins).sum(axis=1, keepdims=True)
        return [one.rule for one in wrong(find_slices(frame, labels, scores))]

    assert found(margins) == found(2 * margins) == []
    margins[frame["shop"] == "d", 0] += 4
    assert found(margins) == ['shop = "d"']


def test_labels_scores_and_identifiers_in_the_frame_are_no_conditions():
    frame, odds, labels = world()
    order = np.argsort(np.argsort(labels, kind="stable"))
    frame = frame.with_columns(
        outcome=np.where(labels, "yes", "no"), p=chance(odds), number=order, name=order.astype(str)
    )
    assert {c for one in find_slices(frame, labels, chance(odds)) for c in one.columns} == {"x"}


def test_pandas_gives_what_polars_gives():
    frame, labels, odds = planted()
    other = frame.to_pandas().astype({"shop": "category"})
    assert find_slices(other, labels, chance(odds)) == find_slices(frame, labels, chance(odds))


def test_finding_nothing_is_said():
    frame, odds, labels = world()
    nothing = find_slices(frame["z", "shop"], labels, chance(odds))
    assert (nothing, nothing.search.outcome) == ([], "none")
    assert "No weak slice" in nothing.search.note
    few = find_slices(frame[:50], labels[:50], chance(odds[:50]))
    assert (few, few.search.outcome) == ([], "skipped")
    assert "there are 50" in few.search.note


def test_a_sample_is_stated(monkeypatch):
    monkeypatch.setattr(weak_slices, "MOST_ROWS", 10_000)
    frame, labels, odds = planted(30_000)
    found = find_slices(frame, labels, chance(odds))
    assert found.search.searched + found.search.confirmed_on == pytest.approx(10_000, rel=0.05)
    assert "sample of the 30,000 rows" in found.search.note
    assert set(found[0].columns) == {"shop", "z"}


def test_lengths_must_agree():
    frame, odds, labels = world(300)
    with pytest.raises(DataError, match="299 rows"):
        find_slices(frame[1:], labels, chance(odds))


def test_no_heavy_library_is_loaded():
    heavy = "{'prefect', 'great_expectations', 'sklearn', 'xgboost', 'pandas'}"
    code = (
        "import sys, fourfold, polars as pl, numpy as np; x = np.linspace(0, 1, 400);"
        "fourfold.find_slices(pl.DataFrame({'x': x * 2}), x > 0.3, x);"
        f"sys.exit(', '.join({heavy} & set(sys.modules)) or None)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("extreme", [sys.float_info.max, -sys.float_info.max, 5e-324])
def test_a_number_at_the_edge_of_floats_is_cut_like_any_other(extreme):
    frame, odds, labels = world()
    marked = (frame["shop"] == "a").to_numpy()
    size = np.where(marked, extreme, np.maximum(frame["z"], 0))
    found = find_slices(pl.DataFrame({"size": size}), labels, chance(odds + 3 * marked))
    assert (found[0].columns, found[0].direction) == (("size",), "fp")
