import pytest

from fourfold.config.metrics import ThresholdRule
from fourfold.config.root import Config
from fourfold.faults import ConfigError
from fourfold.resolve import resolve
from tests.tables import make_table

DATA = {"label": ["no", "yes"], "Age": [1, 2], "p": [0.2, 0.7], "said": ["no", "no"]}
BINARY = make_table(DATA, roles={"p": "score", "said": "prediction"})
REGRESSION = make_table({"label": [1.5, 2.5], "Age": [1, 2]}, task="regression")
SVM = {"kind": "sklearn", "class": "sklearn.svm.LinearSVC"}


def resolved(table=BINARY, **keys):
    return resolve(Config.model_validate({"data": {"path": "t", "target": "LABEL"}, **keys}), table)


def test_defaults():
    config = resolved(slices=["age "])
    assert (config.task, config.metric, config.baseline) == ("binary", "roc_auc", "linear")
    assert (config.data.target, config.data.positive, config.slices) == (
        "label",
        "yes",
        (("Age",),),
    )
    assert {spec.threshold for spec in config.models.values()} == {0.5}
    assert resolved(REGRESSION).metric == "rmse"


def test_f1_decides_when_a_model_has_no_scores_and_tunes_only_trained_models():
    config = resolved(
        models={
            "said": {"kind": "supplied", "prediction": "said"},
            "scores": {"kind": "supplied", "score": "p"},
            "tree": {"kind": "decision_tree"},
        }
    )
    thresholds = [spec.threshold for spec in config.models.values()]
    assert (config.metric, thresholds) == ("f1", [None, 0.5, ThresholdRule(maximize="f1")])


def test_recall_does_not_tune_the_threshold_down_to_nothing():
    assert resolved(metric="recall").models["linear"].threshold == 0.5


def test_decision_scores_divide_at_zero():
    assert resolved(models={"svm": SVM}).models["svm"].threshold == 0


@pytest.mark.parametrize(
    ("table", "keys", "says"),
    [
        (BINARY, {"slices": ["Agee"]}, 'slices: .* Did you mean "Age"'),
        (BINARY, {"metric": "roc_au"}, 'Did you mean "roc_auc"'),
        (BINARY, {"metric": "mine:f"}, "better: higher"),
        (BINARY, {"metric": "log_loss", "models": {"svm": SVM}}, "no probability"),
        (BINARY, {"threshold": {"maximize": "roc_auc"}}, "every threshold"),
        (REGRESSION, {"threshold": 0.5}, "two classes"),
        (REGRESSION, {"metric": "adjusted_r2"}, "cannot choose"),
    ],
)
def test_what_does_not_fit_the_table(table, keys, says):
    with pytest.raises(ConfigError, match=says):
        resolved(table, **keys)


def test_an_own_metric_of_predictions_tunes_the_threshold_as_f1_does():
    own = {"function": "sklearn.metrics:f1_score", "better": "higher"}
    assert resolved(metrics={"m": own}, metric="m").threshold == ThresholdRule(maximize="m")
    assert resolved(metrics={"m": own | {"takes": "score"}}, metric="m").threshold == 0.5


def test_a_threshold_that_supplied_predictions_would_override_is_refused():
    both = {"kind": "supplied", "score": "p", "prediction": "said"}
    for keys in (
        {"models": {"a": both}, "threshold": {"recall_at_least": 0.9}},
        {"models": {"a": both | {"threshold": 0.3}}},
    ):
        with pytest.raises(ConfigError, match="threshold would have no effect"):
            resolved(**keys)
    mixed = resolved(models={"a": both, "b": {"kind": "linear"}}, threshold=0.3)
    assert [spec.threshold for spec in mixed.models.values()] == [None, 0.3]


def test_the_costs_of_one_models_rule_become_the_runs():
    rule = {"cost": {"fp": 1, "fn": 2}}
    models = {"a": {"kind": "dummy", "threshold": rule}, "b": {"kind": "linear"}}
    assert resolved(models=models, metric="cost").cost.model_dump() == rule["cost"]
    assert resolved(threshold=rule).cost is None
