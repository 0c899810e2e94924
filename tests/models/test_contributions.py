import numpy as np
import pytest
import xgboost
from scipy.special import logit

from fourfold.models.contributions import top_contributions
from fourfold.models.scoring import score
from tests.models.samples import KINDS, fit, folded, mixed, mixed_data, output
from tests.tables import holdout, make_table


@pytest.mark.parametrize("task", ["binary", "regression"])
@pytest.mark.parametrize("kind", KINDS)
def test_pushes_add_up_to_the_score(kind, task):
    table = mixed(task)
    split = holdout(table)
    trained = fit(kind, table, drop=["shop"])
    found = top_contributions(trained, table, split, split.scored, count=99)
    scores = output(score(trained, table, split))
    if task == "binary" and kind in ("linear", "xgboost"):
        scores = logit(scores)
    assert np.ptp(scores - [sum(push for _, push in row) for row in found]) < 1e-3


@pytest.mark.parametrize("kind", [*KINDS, "svm.LinearSVC", "tree.DecisionTreeClassifier"])
def test_the_deciding_word_is_named_for_the_predicted_class(kind):
    words = np.array(["refund", "배송이", "thanks"])[np.arange(120) // 3 % 3]
    data = {"note": [f"about {word} today" for word in words], "x": np.arange(120) % 2}
    table = make_table(data | {"label": words}, task="multiclass", text=["note"])
    split, rows = folded(table), np.array([8, 0, 4])
    found = top_contributions(fit(kind, table, split), table, split, rows)
    assert all(row[0][1] > 0 for row in found)
    names = [row[0][0] for row in found]
    named = [word in name for word, name in zip(words[rows], names, strict=True)]
    # A tree may know one class only by the absence of the others' words.
    assert all(hit or name == "note: absent words" for hit, name in zip(named, names, strict=True))
    assert any(named)


def test_pushes_toward_a_class_are_xgboost_s_own():
    learner = fit("xgboost", mixed("multiclass"), drop=["note"]).model.learner
    booster = xgboost.Booster(model_file=bytearray(learner.model))
    x, toward = np.random.default_rng(0).normal(size=(9, booster.num_features())), np.arange(9) % 3
    wanted = booster.predict(xgboost.DMatrix(x), pred_contribs=True, approx_contribs=True)
    assert learner.pushes(x, toward) == pytest.approx(wanted[np.arange(9), toward, :-1])


def test_columns_are_named_and_capped():
    data = mixed_data("binary")
    table = make_table(data | {"label": data["*"] > 0}, text=["note"])
    rows = np.array([np.argmin(data["*"]), np.argmax(data["*"])])
    low, high = top_contributions(fit("linear", table), table, holdout(table), rows)
    assert (len(low), low[0][0], high[0][0]) == (3, "*", "*")
    assert low[0][1] < 0 < high[0][1]


@pytest.mark.parametrize("kind", ["dummy", "neighbors.KNeighborsClassifier"])
def test_some_models_cannot_tell(kind):
    table = mixed()
    assert top_contributions(fit(kind, table), table, holdout(table), np.arange(2)) == [[], []]
