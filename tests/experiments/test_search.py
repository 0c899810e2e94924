from dataclasses import replace

import pytest

from fourfold.config.reading import read_config
from fourfold.experiments.search import Screening, Search, advance, conclude, finalists, next_round
from fourfold.metrics.registry import METRICS
from fourfold.records.experiments import Effect, Experiment
from fourfold.records.performance import Estimate
from tests.experiments.samples import TABLE
from tests.experiments.test_ideas import CONFIG, EVERYTHING, QUIET, TUNED

START = Search(model="tree", start=EVERYTHING.spec, validation=0.7, budget=7, exploratory=False)


def effect(gain):
    figures = {"baseline": 0.7, "experiment": 0.7 + gain, "difference": Estimate(gain)}
    return Effect(metric="roc_auc", p_value=0.01, **figures)


def after_round(search, *gains):
    candidates = next_round(search, replace(EVERYTHING, spec=search.spec), CONFIG, TABLE, ())
    results = (Screening(effect(gain), gain > 0) for gain in gains)
    return advance(search, candidates, dict(zip(candidates, results, strict=True)))


@pytest.fixture(scope="module")
def search():
    return after_round(after_round(after_round(START, 0.05, 0.01, 0), 0, 0, 0.04), 0)


def test_the_best_of_a_round_is_built_on_and_a_failure_is_not_tried_again(search):
    assert [(a.record.name, a.record.after[-1:]) for a in search.attempts] == [
        ("loop-1-larger-leaves", ()),
        ("loop-2-mark-age", ()),
        ("loop-3-drop-income", ()),
        ("loop-4-larger-leaves", ("loop-1-larger-leaves",)),
        ("loop-5-mark-age", ("loop-1-larger-leaves",)),
        ("loop-6-try-xgboost", ("loop-1-larger-leaves",)),
        ("loop-7-shallower-trees", ("loop-6-try-xgboost",)),
    ]
    assert search.left == 0


def test_a_promising_kind_is_tried_again_on_top_of_a_tuned_threshold():
    config, f1 = CONFIG.model_copy(update={"metric": "f1"}), METRICS["f1"]
    seen = replace(QUIET, metric=f1, train={"f1": Estimate(0.4)}, best_threshold=TUNED)
    first = next_round(START, seen, config, TABLE, ())
    gains = zip(first, (0.1, 0.02, 0), strict=True)
    tuned = advance(START, first, {name: Screening(effect(n), n > 0) for name, n in gains})
    seen = replace(seen, spec=tuned.spec, best_threshold=None)
    again = next_round(tuned, seen, config, TABLE, ())["loop-4-try-xgboost"]
    assert again.step.spec.threshold == TUNED.rule


def test_a_finalist_lists_only_the_steps_that_still_count(search):
    plans = finalists(search, "roc_auc", ())
    assert [[step.factor for step in one.steps] for one in plans.values()] == [
        ["params.min_samples_leaf"],
        ["kind"],
    ]


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        (("supported", 0.05), ("supported", 0.09), "xgboost"),
        (("supported", 0.05), ("supported", 0.051), "decision_tree"),
        (("supported", 0.05), ("inconclusive", 0.09), "decision_tree"),
        (("inconclusive", 0.05), ("supported", 0.05), "xgboost"),
        (("refuted", 0.0), ("inconclusive", 0.09), None),
    ],
)
def test_the_improved_config_holds_only_what_was_supported(search, first, second, kind, tmp_path):
    plans = finalists(search, "roc_auc", ())
    judged = {
        name: Experiment(**vars(effect(gain)), factor="f", verdict=verdict, margin=0.003)
        for name, (verdict, gain) in zip(plans, (first, second), strict=True)
    }
    loop, _ = conclude(search, plans, judged, CONFIG, tmp_path)
    if kind is None:
        assert loop.config is None and not list(tmp_path.iterdir())
    else:
        models = read_config(tmp_path / loop.config).models
        assert (models[loop.improved_model].kind, models["tree"].kind) == (kind, "decision_tree")
