import pytest
from pydantic import ValidationError

from fourfold.config.hypotheses import Hypothesis
from fourfold.config.metrics import ThresholdRule
from fourfold.experiments.changes import fingerprint, retrains
from fourfold.experiments.factors import plan, specs_of
from fourfold.faults import ConfigError
from tests.experiments.samples import TABLE, resolved


def planned(change, model="tree", config=None, **keys):
    hypotheses = {"mine": {"model": model, "change": change, **keys}}
    return plan(resolved(hypotheses=hypotheses, **(config or {})), TABLE)["mine"]


@pytest.mark.parametrize(
    ("change", "description", "changed"),
    [
        ({"threshold": 0.3}, "threshold 0.5 → 0.3", {"threshold": 0.3}),
        (
            {"threshold": {"maximize": "f1"}},
            "threshold 0.5 → {maximize: f1}",
            {"threshold": ThresholdRule(maximize="f1")},
        ),
        ({"kind": "xgboost"}, "kind decision_tree → xgboost", {"kind": "xgboost", "params": {}}),
        (
            {"kind": "dummy"},
            "kind decision_tree → dummy",
            {"kind": "dummy", "params": {}, "drop": ()},
        ),
        (
            {"kind": "sklearn", "class": "sklearn.naive_bayes.GaussianNB"},
            "kind decision_tree → sklearn.naive_bayes.GaussianNB",
            {"kind": "sklearn", "estimator": "sklearn.naive_bayes.GaussianNB", "params": {}},
        ),
        (
            {"params.max_depth": 3},
            "params.max_depth default → 3",
            {"params": {"min_samples_leaf": 3, "max_depth": 3}},
        ),
        (
            {"params": {"min_samples_leaf": 3, "max_depth": 2}, "threshold": 0.5},
            "params.max_depth default → 2",
            {"params": {"min_samples_leaf": 3, "max_depth": 2}},
        ),
        ({"drop": "income"}, "drop income", {"drop": ("city", "Income")}),
        ({"drop": []}, "drop nothing", {"drop": ()}),
        ({"add": ["city"]}, "add city", {"drop": ()}),
        ({"add": ["later"]}, "add later", {"add": ("later",)}),
        ({"derive.twice": "age * 2"}, "derive {twice: age * 2}", {"derive": {"twice": "age * 2"}}),
        (
            {"class_weight": "balanced"},
            "class_weight none → balanced",
            {"class_weight": "balanced"},
        ),
        ({"calibration": "sigmoid"}, "calibration none → sigmoid", {"calibration": "sigmoid"}),
        ({"train_share": 0.5}, "train_share 1.0 → 0.5", {"train_share": 0.5}),
        ({"seed": 1}, "seed 0 → 1", {"seed": 1}),
    ],
)
def test_a_change_alters_one_factor_and_nothing_else(change, description, changed):
    found = planned(change)
    assert found.steps[0].description == description
    assert found.spec.model_dump() == found.base.model_copy(update=changed).model_dump()
    assert retrains(found.base, found.spec) == ("threshold" not in changed)


def test_supplied_scores_can_be_swapped_or_stand_in_for_a_model():
    assert planned({"score": "new"}, "live").spec.score == "new"
    assert planned({"kind": "supplied", "score": "new"}).steps[0].factor == "kind"
    assert planned({"prediction": "flag"}, "live").spec.threshold is None


def test_a_new_kind_gets_its_own_default_threshold():
    models = {"tree": {"kind": "sklearn", "class": "sklearn.svm.LinearSVC"}}
    found = planned({"kind": "linear"}, config={"models": models})
    assert (found.base.threshold, found.spec.threshold) == (0.0, 0.5)


def test_a_new_kind_keeps_a_threshold_that_was_set():
    models = {"tree": {"kind": "decision_tree", "threshold": 0.2}}
    assert planned({"kind": "linear"}, config={"models": models}).spec.threshold == 0.2


@pytest.mark.parametrize(
    ("change", "keys", "words"),
    [
        (
            {"threshold": 0.3, "params.max_depth": 3},
            {},
            "2 factors, threshold and params.max_depth",
        ),
        ({"params": {"max_depth": 3, "splitter": "random"}}, {}, "max_depth and params.splitter"),
        (
            {"kind": "random_forest", "params.min_samples_leaf": 3},
            {},
            "kind and params.min_samples",
        ),
        ({"drop": "age", "add": "later"}, {}, "drop and add"),
        ({"threshold": 0.5}, {}, "changes nothing"),
        ({"threshold": None}, {}, "changes nothing"),
        ({"kind": "decision_tree"}, {}, "changes nothing"),
        ({"drop": ["CITY", "later"]}, {}, "changes nothing"),
        ({"drop": "agee"}, {}, 'Did you mean "age"'),
        ({"add": "label"}, {}, "is the target"),
        ({"params.max_dept": 3}, {}, 'Did you mean "max_depth"'),
        ({"train_share": 2}, {}, "train_share cannot be 2"),
        ({"kind": "forest"}, {}, "random_forest"),
        ({"kind": ["linear"]}, {}, "kind cannot be"),
        ({"score": "new"}, {}, "takes no score"),
        ({"threshold": {"maximize": "f2"}}, {}, 'no metric "f2"'),
        ({"seed": 1}, {"model": "tre"}, 'Did you mean "tree"'),
        ({"seed": 1}, {"metric": "recal"}, 'Did you mean "recall"'),
        ({"seed": 1}, {"guard": {"rmse": 1}}, "not a metric of a binary task"),
        ({"kind": "supplied", "prediction": "flag"}, {}, "no score"),
    ],
)
def test_a_wrong_hypothesis_is_refused_by_name(change, keys, words):
    with pytest.raises(ConfigError, match=r"hypotheses\.mine") as caught:
        planned(change, **keys)
    assert words in str(caught.value)


def test_training_needs_a_declared_model_that_trains():
    alone = {"models": {"live": {"kind": "supplied", "score": "old"}}}
    with pytest.raises(ConfigError, match="no declared model does"):
        planned({"kind": "linear"}, "live", alone)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({}, "name the one thing"),
        ({"data.target": "other"}, "same target, split and rows"),
        ({"split": {"seed": 1}}, "same target, split and rows"),
        ({"treshold": 0.3}, 'Did you mean "threshold"'),
        ({"max_depth": 3}, "params.NAME"),
        ({"params": 3}, "keys and values"),
    ],
)
def test_some_changes_are_refused_without_data(change, words):
    with pytest.raises(ValidationError, match=words):
        Hypothesis(change=change)


def test_the_default_model_is_the_baseline_and_its_changed_spec_is_listed():
    (spec,) = specs_of(resolved(hypotheses={"h": {"change": {"add": "later"}}}), TABLE)
    assert (spec.kind, spec.add) == ("linear", ("later",))


def test_a_fingerprint_names_the_change_however_it_is_written():
    def mark(change, **keys):
        found = planned(change, **keys)
        return fingerprint(found.base, found.spec)

    same = mark({"params": {"max_depth": 3}}, config={"threshold": 0.2})
    assert mark({"params.max_depth": 3}) == same != mark({"params.max_depth": 4})
    assert mark({"threshold": 0.3}) != mark({"threshold": 0.4})
    assert same == "c169938c6f3eedd0", "stored ledgers hold this value"


def test_supplied_predictions_replace_a_threshold_and_take_no_new_one():
    assert planned({"prediction": "flag"}, "live", {"threshold": 0.3}).spec.threshold is None
    both = {"models": {"live": {"kind": "supplied", "score": "old", "prediction": "flag"}}}
    with pytest.raises(ConfigError, match="threshold would have no effect"):
        planned({"threshold": 0.3}, "live", both)
