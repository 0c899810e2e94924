from dataclasses import replace

import pytest

from fourfold.config.metrics import ThresholdRule
from fourfold.config.models import ModelSpec
from fourfold.config.yaml_text import parse
from fourfold.experiments.changes import fingerprint
from fourfold.experiments.evidence import BestThreshold, Evidence
from fourfold.experiments.factors import plan
from fourfold.experiments.ideas import ideas
from fourfold.experiments.proposals import propose
from fourfold.metrics.registry import METRICS
from fourfold.records.diagnosis import Condition, WeakSlice
from fourfold.records.performance import Estimate
from tests.experiments.samples import TABLE, resolved

CONFIG = resolved()
VALIDATION = {
    "roc_auc": Estimate(0.7),
    "f1": Estimate(0.4, 0.38, 0.42),
    "ece": Estimate(0.02, 0.01, 0.03),
}
QUIET = Evidence(
    spec=CONFIG.models["tree"],
    metric=METRICS["roc_auc"],
    classes=2,
    features=("Income", "age", "city"),
    train_rows=10_000,
    train={},
    validation=VALIDATION,
    importance={"age": 0.1, "Income": 0.1, "city": 0.1},
    weak_slices=(),
)
OLD = WeakSlice(
    rule="age >= 40", columns=("age",), kind="wrong", rows=9, q_value=0.01, sql='"age" >= 40'
)
TUNED = BestThreshold(
    rule=ThresholdRule(maximize="f1"), metric=METRICS["f1"], threshold=0.2, value=0.5
)
LEAKY = {
    "importance": {"age": 0.4, "city": 0.01, "Income": 0.01},
    "validation": VALIDATION | {"roc_auc": Estimate(0.95)},
}
FINDINGS = [
    ({"best_threshold": TUNED}, {"threshold": {"maximize": "f1"}}),
    ({"train": {"roc_auc": Estimate(0.99)}}, {"params.min_samples_leaf": 100}),
    ({"train": {"roc_auc": Estimate(0.71)}}, {"kind": "xgboost"}),
    ({"weak_slices": (OLD,)}, {"derive": {"in_age_slice": '"age" >= 40'}}),
    ({"validation": VALIDATION | {"ece": Estimate(0.1, 0.08, 0.12)}}, {"calibration": "isotonic"}),
    ({"importance": {"age": 0.1, "city": 0.1, "Income": -0.01}}, {"drop": ["Income"]}),
    (LEAKY, {"drop": ["age"]}),
]
EVERYTHING = replace(QUIET, **{k: v for seen, _ in FINDINGS[::-1] for k, v in seen.items()})


@pytest.mark.parametrize(("seen", "change"), FINDINGS)
def test_each_finding_gives_a_proposal_that_can_be_pasted(seen, change):
    (proposal,) = propose("tree", replace(QUIET, **seen), CONFIG, TABLE, ())
    assert proposal.change == change
    pasted = parse(f"hypotheses:\n{proposal.yaml}", "pasted").value
    found = plan(resolved(**pasted), TABLE)[proposal.name]
    assert (found.model, found.metric, found.steps[0].change) == ("tree", proposal.metric, change)


@pytest.mark.parametrize(
    "seen",
    [
        {},
        LEAKY | {"texts": ("age",)},
        LEAKY | {"validation": VALIDATION},
        {"best_threshold": replace(TUNED, value=0.405)},
        {"weak_slices": (replace(OLD, kind="hard"),)},
        {"weak_slices": (replace(OLD, columns=("later",), sql='"later" >= 1'),)},
        {"weak_slices": (replace(OLD, conditions=(Condition(column="age", part="date"),)),)},
    ],
)
def test_no_evidence_no_idea(seen):
    assert ideas(replace(QUIET, **seen)) == []


@pytest.mark.parametrize(("ece", "strength"), [(0.01, 0.1), (0.4, 10.0)])
def test_a_linear_model_that_is_unsure_of_its_own_rows_gets_a_weaker_penalty(ece, strength):
    train = {"roc_auc": Estimate(0.99), "ece": Estimate(ece)}
    seen = replace(QUIET, spec=CONFIG.models["linear"], train=train)
    assert ideas(seen)[0].change == {"params.C": strength}


def test_rare_classes_suggest_weights():
    figures = {"f1": 0.4, "accuracy": 0.8, "balanced_accuracy": 0.5}
    validation = {name: Estimate(value) for name, value in figures.items()}
    seen = replace(QUIET, classes=5, metric=METRICS["f1"], validation=validation)
    assert [idea.change for idea in ideas(seen)] == [{"class_weight": "balanced"}]


def test_there_are_at_most_three_each_from_its_own_finding():
    found = propose("tree", EVERYTHING, CONFIG, TABLE, ())
    assert [one.name for one in found] == ["tuned-threshold", "larger-leaves", "mark-age"]


def test_what_was_tried_or_declared_is_passed_over():
    overfit, base = replace(QUIET, train={"roc_auc": Estimate(0.99)}), QUIET.spec
    leaves = fingerprint(base, base.model_copy(update={"params": {"min_samples_leaf": 100}}))
    models = CONFIG.models | {"boosted": {"kind": "xgboost", "drop": ["city"]}}
    (proposal,) = propose("tree", overfit, resolved(models=models), TABLE, {leaves})
    assert proposal.change == {"kind": "random_forest"}


def test_a_name_that_the_config_has_is_not_used_again():
    config = resolved(hypotheses={"Tuned-Threshold": {"change": {"seed": 1}}})
    assert propose("tree", EVERYTHING, config, TABLE, ())[0].name == "tuned-threshold-2"


@pytest.mark.parametrize(("high", "claimed"), [(1.0, False), (0.995, True)])
def test_a_gap_within_the_interval_is_not_called_overfitting(high, claimed):
    held = {"roc_auc": Estimate(0.99, 0.9, high)}
    seen = replace(QUIET, train={"roc_auc": Estimate(1.0)}, validation=QUIET.validation | held)
    proposals = propose("tree", seen, CONFIG, TABLE, ())
    assert any("overfits" in proposal.evidence for proposal in proposals) == claimed


@pytest.mark.parametrize(
    ("kind", "params", "seen", "change"),
    [
        # The defaults are a depth of 8, a depth of 3 and leaves of 7 rows.
        ("xgboost", {}, {}, {"params.max_depth": 10}),
        ("xgboost", {}, {"texts": QUIET.features}, {"params.max_depth": 5}),
        ("random_forest", {}, {}, {"params.min_samples_leaf": 2}),
        ("random_forest", {"min_samples_leaf": 0.003}, {}, {"params.min_samples_leaf": 200}),
    ],
)
def test_more_room_is_counted_from_what_the_model_has(kind, params, seen, change):
    large = {"train_rows": 200_000, "class_rows": (150_000, 50_000)}
    spec, train = ModelSpec(kind=kind, params=params), {"roc_auc": Estimate(0.71)}
    assert ideas(replace(QUIET, spec=spec, train=train, **large, **seen))[-1].change == change
