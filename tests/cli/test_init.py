import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner

import fourfold
from fourfold.cli import starter
from fourfold.cli.init import init
from fourfold.config.reading import read_config
from fourfold.faults import ConfigError

ROWS = 400
RANDOM = np.random.default_rng(0)
X, Z, NOISE = RANDOM.normal(size=(3, ROWS))
RARE, EVEN = (X + NOISE > 1.2) * 1, (X + NOISE > 0) * 1
THREE = np.array(list("abc"))[np.digitize(X + NOISE, [-0.6, 0.6])]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def start(label, *options, target="y", answers=None, **columns):
    pl.DataFrame({"x": X, "z": Z, target: label, **columns}).write_csv("t.csv")
    arguments = ["t.csv", "--target", target, *options]
    return CliRunner().invoke(init, arguments, input=answers, catch_exceptions=False).output


def written():
    return read_config(Path("t.yaml"))


@pytest.mark.parametrize(
    ("label", "costly", "metric"),
    [
        (RARE, "misses", "recall"),
        (RARE, "false-alarms", "precision"),
        (RARE, "neither", "f1"),
        (RARE, None, "f1"),
        (EVEN, None, "accuracy"),
        (THREE, None, "accuracy"),
        (THREE, "misses", "recall"),
        (X + NOISE, "typical", "mae"),
        (X + NOISE, "large", "rmse"),
        (X + NOISE, None, "rmse"),
        (np.exp(X + NOISE), "relative", "mape"),
        (np.exp(X + NOISE) * EVEN, "relative", "wape"),
        (np.geomspace(1, 1000, ROWS), None, "mape"),
    ],
)
def test_the_metric_fits_and_has_a_reason(label, costly, metric):
    said = start(label, *(["--costly", costly] if costly else []))
    assert written().metric == metric
    assert f"{metric}, since" in said and f"# {metric}, since" in Path("t.yaml").read_text()


@pytest.mark.parametrize("costly", ["misses", "false-alarms"])
def test_a_one_sided_metric_is_not_won_by_a_silly_threshold(costly):
    start(RARE, "--costly", costly, "--set", "models={dummy: {kind: dummy}, l: {kind: linear}}")
    assert written().gates[0].metric == "f1"
    result = fourfold.evaluate("t.yaml")
    counts = result.models["l"].counts
    assert result.best == "l" and min(counts.tp, counts.tn) > 20


def test_it_asks_in_a_terminal(monkeypatch):
    monkeypatch.setattr(starter, "_can_ask", lambda: True)
    said = start(np.where(RARE, "spam", "ham"), answers="eggs\nSPAM\nb\n")
    assert "Which label is positive" in said and "Which mistake costs more" in said
    assert (written().data.positive, written().metric) == ("spam", "precision")


def test_elsewhere_it_does_not_guess_the_positive_label():
    with pytest.raises(ConfigError, match="--positive"):
        start(np.where(RARE, "spam", "ham"))
    assert not Path("t.yaml").exists()


def test_it_sets_what_the_table_needs_in_order_to_run():
    start(pl.Series([None, *(X + Z)[1:]]), "--set", "data.drop=[n]", n=NOISE)
    assert (written().data.drop, written().data.incomplete) == (("n", "x", "z"), "skip")


def test_settings_and_supplied_columns_are_kept():
    start(RARE, "--score", "x", "--set", "split.seed=3", "--set", "threshold=0.2")
    config = written()
    assert (config.models["supplied"].score, config.metric) == ("x", "roc_auc")
    assert (config.split.seed, config.threshold) == (3, 0.2)
    assert "incomplete" not in Path("t.yaml").read_text()


@pytest.mark.parametrize(
    "text", ["007", "null", "a: #b", "*", "한글", "[x", 'it\'s "so"', "a\nb: 1"]
)
def test_any_name_or_label_stays_text(text):
    labels = np.where(RARE, text if text != "null" else "on", "other")
    start(labels, "--positive", labels[RARE == 1][0], target=text, **{f"{text}2": THREE})
    config = written()
    assert config.data.target.split() == text.split()
    assert config.data.positive == labels[RARE == 1][0]


def test_the_suggestions_work_once_uncommented():
    days = np.datetime64("2024-01-01") + np.arange(ROWS)
    start(RARE, kind=THREE, day=days, user_id=[f"u{row}" for row in range(ROWS)])
    path = Path("t.yaml")
    path.write_text(re.sub(r"(?m)# (?=(id|time|slices|hypotheses):|  )", "", path.read_text()))
    config = written()
    assert (config.data.id, config.data.time, config.slices) == ("user_id", "day", (("kind",),))
    assert len(config.hypotheses) == 1


def test_the_config_finds_its_data_from_another_folder():
    start(RARE, "--output", "configs/mine.yaml")
    assert "path: ../t.csv" in Path("configs/mine.yaml").read_text()


def test_it_never_overwrites():
    Path("t.yaml").write_text("mine")
    with pytest.raises(ConfigError, match="--output"):
        start(RARE)
    assert Path("t.yaml").read_text() == "mine"


@pytest.mark.parametrize("options", [("--costly", "large"), ("--set", "slices=[gone]")])
def test_a_call_that_does_not_fit_writes_nothing(options):
    with pytest.raises(ConfigError):
        start(RARE, *options)
    assert not Path("t.yaml").exists()


@pytest.mark.parametrize(("label", "task"), [(THREE, "multiclass"), (X + NOISE, "regression")])
def test_the_task_is_stated_so_that_other_data_cannot_change_it(label, task):
    start(label)
    assert written().task == task
