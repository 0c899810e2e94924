import sys
from dataclasses import replace

import numpy as np
import pytest

from fourfold.config.metrics import ThresholdRule
from fourfold.config.root import Config
from fourfold.faults import ConfigError
from fourfold.metrics.estimate import estimate, value
from fourfold.metrics.long import long_table, slice_lines
from fourfold.metrics.paired import paired
from fourfold.metrics.registry import METRICS, MetricSet
from fourfold.metrics.thresholds import choose
from tests.metrics.samples import sample

HITS = "def mine(labels, predictions):\n    return (labels == predictions).mean()\n"


@pytest.fixture
def configure(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def config(source=HITS, function="ours:mine", name="mine", **entry):
        (tmp_path / "ours.py").write_text(source)
        metrics = {name: {"function": function, "better": "higher", **entry}}
        keys = {"task": "binary", "data": {"path": "x", "target": "y"}, "metrics": metrics}
        return Config.model_validate(keys, context={"folder": tmp_path})

    return config


def test_its_interval_is_like_the_built_in_one_whatever_the_row_order(configure):
    mine = MetricSet.of(configure()).get("mine")
    p = replace(sample("binary", rows=100), cluster=np.arange(100)).take(np.arange(500) // 5)
    found, expected = estimate(p, mine), estimate(p, METRICS["accuracy"])
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high), abs=0.025)
    assert estimate(p.take(np.random.default_rng(0).permutation(500)), mine) == found


def test_it_pairs_and_chooses_thresholds(configure):
    metrics, a = MetricSet.of(configure()), sample("binary", rows=150)
    b = replace(a, prediction=(a.score > 0.7) * 1)
    errors = [paired(a, b, metrics.get(name)).standard_error for name in ("mine", "accuracy")]
    assert errors[0] == pytest.approx(errors[1], rel=0.15)
    chosen = [choose(a, ThresholdRule(maximize=name), metrics) for name in ("mine", "accuracy")]
    assert chosen[0] == chosen[1]


def test_the_resolved_config_works_from_any_folder(configure):
    again = Config.model_validate(
        configure().model_dump(exclude_unset=True), context={"folder": "/"}
    )
    assert value(sample("binary"), MetricSet.of(again).get("mine")) > 0.5


def test_an_edit_changes_the_digest_and_the_value(configure):
    before, after = (MetricSet.of(configure(f"def mine(a, b): return {n}")) for n in (1, 2))
    assert before != after
    assert value(sample("binary"), after.get("mine")) == 2


def test_an_installed_function_takes_scores_and_weights(configure):
    config = configure(function="sklearn.metrics:roc_auc_score", takes="score")
    p = sample("binary", weighted=True)
    found = value(p, MetricSet.of(config).get("mine"))
    assert found == pytest.approx(value(p, METRICS["roc_auc"]))


def test_weights_are_never_ignored(configure):
    with pytest.raises(ConfigError, match="sample_weight"):
        value(sample("binary", weighted=True), MetricSet.of(configure()).get("mine"))


def test_nan_is_null_with_a_note(configure):
    mine = MetricSet.of(configure("def mine(a, b): return float('nan')")).get("mine")
    found = estimate(sample("binary"), mine)
    assert found.value is None
    assert found.note


@pytest.mark.parametrize(
    ("entry", "says"),
    [
        ({"source": "def mine(a, b): return 1 / 0"}, "ZeroDivisionError"),
        ({"source": "def mine(a, b): return a"}, "one number"),
        ({"source": "def mine(:"}, "SyntaxError"),
        ({"function": "ours:mein"}, 'mean "mine"'),
        ({"function": "nowhere_at_all:mine"}, "cannot import"),
        ({"name": "f1"}, "built-in"),
    ],
)
def test_faults_are_config_errors(configure, entry, says):
    with pytest.raises(ConfigError, match=says):
        value(sample("binary"), MetricSet.of(configure(**entry)).get("mine"))


def test_a_package_beside_the_config_and_its_imports_are_in_the_digest(configure, tmp_path):
    package = tmp_path / "our_package"
    package.mkdir()
    (package / "__init__.py").touch()
    (package / "scoring.py").write_text("from .rates import RATE\ndef mine(a, b): return RATE")
    (package / "rates.py").write_text("RATE = 3")
    before = MetricSet.of(configure(function="our_package.scoring:mine"))
    assert value(sample("binary"), before.get("mine")) == 3
    (package / "rates.py").write_text("RATE = 40")
    after = MetricSet.of(configure(function="our_package.scoring:mine"))
    assert after != before
    assert value(sample("binary"), after.get("mine")) == 40


def test_a_helper_from_another_folder_is_never_taken_for_its_namesake(configure, tmp_path):
    (tmp_path / "pytest.py").write_text("RATE = 3")
    with pytest.raises(ConfigError, match="pytest is already imported from"):
        MetricSet.of(configure("import pytest\n" + HITS))


def test_an_interval_from_smaller_resamples_says_so(configure, monkeypatch):
    mine, a = MetricSet.of(configure()).get("mine"), sample("binary", rows=400)
    assert estimate(a, mine).note is None
    monkeypatch.setattr("fourfold.stats.bootstrap.MOST_ROWS", 100)
    says = "The interval is scaled from resamples of about 100 of the 400 rows."
    found, expected = estimate(a, mine), estimate(a, METRICS["accuracy"])
    assert (found.low, found.high) == pytest.approx((expected.low, expected.high), abs=0.015)
    assert found.note == says
    assert paired(a, replace(a, prediction=(a.score > 0.7) * 1), mine).difference.note == says


def test_a_failure_on_one_slice_leaves_the_others(configure):
    mine = MetricSet.of(configure("def mine(a, b): return 1 / (len(a) - 2)")).get("mine")
    slices = np.array([0, 1, 1, 0, 1, 1]), ("two", "four")
    found = long_table(slice_lines(sample("binary", 6), "x", slices, [mine])).filter(metric="mine")
    assert found["value"].to_list() == [None, 0.5]
    assert "ZeroDivisionError" in found["note"][0]
