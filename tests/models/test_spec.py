import subprocess
import sys

import pytest
from pydantic import ValidationError

from fourfold.config.models import ModelSpec
from fourfold.faults import ConfigError
from fourfold.models.spec import check_spec, class_weights, columns_used
from tests.models.samples import mixed, scored, spec_of
from tests.tables import make_table

ROLES = {"w": "weight", "part": "split", "p": "score", "key": "id", "left out": "ignored"}
TABLE = make_table(
    {name: [1, 2, 3, 4] for name in ("b", "a", *ROLES)} | {"label": ["no", "yes"] * 2}, roles=ROLES
)


@pytest.mark.parametrize(
    ("kind", "keys", "says"),
    [
        ("linear", {"params": {"fit_intercep": True}}, 'Did you mean "fit_intercept"'),
        ("linear", {"params": {"C": -1}}, "'C'"),
        ("linear", {"params": {"class_weight": {"no": 2}}}, "move it"),
        ("decision_tree", {"params": {"max_depth": "deep"}}, "max_depth"),
        ("random_forest", {"params": {"random_state": "x"}}, "whole number"),
        ("xgboost", {"params": {"max_dept": 3}}, 'Did you mean "max_depth"'),
        ("xgboost", {"params": {"max_depth": -2}}, "max_depth"),
        ("xgboost", {"params": {"subsample": "most"}}, "subsample"),
        ("xgboost", {"params": {"n_estimators": 0}}, "above 0"),
        ("xgboost", {"params": {"eta": 0.1, "learning_rate": 0.2}}, "same parameter"),
        ("xgboost", {"params": {"eval_metric": "acu"}}, "acu"),
        ("xgboost", {"params": {"objective": "binary:hinge"}}, "does not suit"),
        ("xgboost", {"params": {"device": "cuda"}}, "cannot be set"),
        ("svm.LinerSVC", {}, 'Did you mean "sklearn.svm.LinearSVC"'),
        ("tree.ExtraTreesClassifier", {}, "sklearn.ensemble.ExtraTreesClassifier"),
        ("datasets.load_iris", {}, "not a scikit-learn estimator"),
        ("svm.SVR", {}, "not a classifier"),
        ("preprocessing.StandardScaler", {}, "not a classifier"),
        ("ensemble.VotingClassifier", {}, "estimators"),
        ("neighbors.KNeighborsClassifier", {"class_weight": "balanced"}, "takes no weights"),
        ("linear", {"class_weight": {"yess": 2}}, 'Did you mean "yes"'),
        ("linear", {"drop": ["c"]}, 'no column "c"'),
        ("linear", {"drop": ["a", "b"]}, "no column to learn from"),
        ("linear", {"drop": ["a"], "add": ["A"]}, "both adds and drops"),
        *(
            ("linear", {"add": [name]}, "No model may")
            for name in ("Label", "w", "part", "p", "key")
        ),
        ("linear", {"derive": {"x": "label = 'yes'"}}, "is the target"),
        ("linear", {"derive": {"x": "a + w"}}, "sampling weights"),
        ("linear", {"derive": {"x": "a - avg(a)"}}, "other rows"),
        ("linear", {"derive": {"x": "lag(a) over (order by b)"}}, "other rows"),
        ("linear", {"derive": {"x": "a + count(*)"}}, "other rows"),
        ("linear", {"derive": {"x": "a +"}}, "not a SQL expression"),
        ("linear", {"derive": {"a": "b + 1"}}, "already has"),
    ],
)
def test_a_wrong_model_is_refused_with_its_key(kind, keys, says):
    with pytest.raises(ConfigError, match=says) as caught:
        check_spec("models.m", spec_of(kind, **keys), TABLE)
    assert str(caught.value).startswith("models.m")
    assert "\n" not in str(caught.value)


def test_a_class_outside_scikit_learn_is_not_imported():
    with pytest.raises(ConfigError, match="not a scikit-learn estimator"):
        check_spec("models.m", ModelSpec(kind="sklearn", estimator="this.Zen"), TABLE)
    assert "this" not in sys.modules


@pytest.mark.parametrize("keys", [{"calibration": "sigmoid"}, {"class_weight": "balanced"}])
def test_regression_has_no_classes(keys):
    with pytest.raises(ConfigError, match="for classification"):
        check_spec("models.m", spec_of("linear", **keys), mixed("regression"))


@pytest.mark.parametrize(
    "keys",
    [
        {"kind": "sklearn"},
        {"kind": "supplied"},
        {"kind": "supplied", "score": "p", "params": {"a": 1}},
        {"kind": "linear", "score": "p"},
        {"kind": "linear", "class": "sklearn.svm.SVC"},
        {"kind": "linear", "class_weight": {"no": 0}},
        {"kind": "dummy", "drop": ["a"]},
    ],
)
def test_keys_must_suit_the_kind(keys):
    with pytest.raises(ValidationError):
        ModelSpec.model_validate(keys)


@pytest.mark.parametrize(
    ("kind", "one", "other"),
    [
        ("linear", {"C": 0.25, "penalty": "l2"}, {"alpha": 4}),
        ("xgboost", {"eta": 0.5, "n_jobs": -1}, {"learning_rate": 0.5}),
    ],
)
def test_either_name_of_a_parameter_works(kind, one, other):
    first, second, default = (list(scored(kind, mixed(), params=p)) for p in (one, other, {}))
    assert first == second != default


def test_columns_used():
    spec = spec_of("linear", drop=["a"], derive={"x": '"left out" * 2'})
    assert [column.name for column in columns_used(spec, TABLE)] == ["b", "left out"]
    assert columns_used(spec_of("dummy"), TABLE) == ()


def test_no_heavy_library_is_imported_before_a_fit():
    code = """
import sys
import fourfold.models.contributions, fourfold.models.supplied
from fourfold.models.spec import ModelSpec, check_spec, is_deterministic
from tests.tables import make_table
spec = ModelSpec(kind="xgboost")
check_spec("m", spec, make_table({"x": [1, 2], "label": [0, 1]}))
is_deterministic(spec)
print({"sklearn", "xgboost", "skops", "pandas", "scipy.stats"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_weighted_class_may_be_absent_but_not_misspelt():
    table = make_table({"a": [1, 2, 3], "label": ["cat", "dog", "horse"]}, task="multiclass")
    absent = ModelSpec(kind="linear", class_weight={"dog": 2, "zebra": 5})
    assert class_weights("m", absent, table).tolist() == [1, 2, 1]
    with pytest.raises(ConfigError, match='Did you mean "horse"'):
        class_weights("m", ModelSpec(kind="linear", class_weight={"hors": 5}), table)
