import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB

from fourfold.models.scoring import score
from fourfold.models.spec import output_of
from tests.models.samples import fit, mixed, mixed_data, scored, spec_of
from tests.tables import holdout, make_table


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("ensemble.ExtraTreesClassifier", {"n_estimators": 10}),
        ("ensemble.HistGradientBoostingClassifier", {"max_iter": 10}),
        ("naive_bayes.MultinomialNB", {}),
        ("svm.SVC", {}),
    ],
)
def test_estimators_learn_from_every_type_of_column(name, params):
    table = mixed()
    found = scored(name, table, params=params)
    assert roc_auc_score(table.label[holdout(table).scored], found) > 0.75


def test_scores_are_the_estimator_s_own():
    data = mixed_data("binary")
    table, x = make_table({"x": data["*"], "label": data["label"]}), data["*"][:, None]
    rows, held = holdout(table).training(), holdout(table).scored
    wanted = GaussianNB().fit(x[rows], table.label[rows]).predict_proba(x[held])[:, 1]
    assert scored("naive_bayes.GaussianNB", table) == pytest.approx(wanted)


def test_decision_scores_are_not_passed_off_as_probabilities():
    table = mixed()
    trained = fit("svm.LinearSVC", table)
    answers = score(trained, table, holdout(table))
    assert output_of(spec_of("svm.LinearSVC")) == "score"
    assert "decision scores" in trained.notes[0]
    assert answers.score.min() < 0
    assert np.mean((answers.score >= 0) == table.label[answers.rows]) > 0.85


def test_an_estimator_without_weights_says_so():
    table = make_table(mixed_data("binary") | {"w": np.arange(300)}, roles={"w": "weight"})
    assert "takes no weights" in fit("neighbors.KNeighborsClassifier", table).notes[0]
    assert fit("naive_bayes.GaussianNB", table).notes == ()
