import json
import shutil
import zipfile
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
import skops.io
from sklearn.preprocessing import FunctionTransformer

from fourfold.faults import DataError, FourfoldError
from fourfold.models.scoring import predict, score
from fourfold.models.training import Trained
from tests.models.samples import KINDS, TASKS, fit, folded, mixed, output
from tests.tables import holdout, make_table

STORED = Path(__file__).parent / "format-1"


@pytest.mark.parametrize(
    ("kind", "task", "calibration"),
    [
        *((kind, task, None) for kind in ("dummy", *KINDS) for task in TASKS),
        ("linear", "multiclass", "isotonic"),
        ("svm.LinearSVC", "binary", "sigmoid"),
    ],
)
def test_an_opened_model_scores_exactly_as_the_run_did(kind, task, calibration, tmp_path):
    table = mixed(task)
    split = holdout(table)
    derive = {} if kind == "dummy" else {"large": "size > 1"}
    trained = fit(kind, table, calibration=calibration, derive=derive)
    trained.save(tmp_path)
    opened, wanted = Trained.open(tmp_path), output(score(trained, table, split))
    assert opened.columns == trained.columns
    assert np.array_equal(output(predict(opened, table))[split.scored], wanted)
    assert np.array_equal(output(predict(opened, table, split.scored[5:6])), wanted[5:6])


@pytest.mark.parametrize("kind", KINDS)
def test_models_stored_in_format_1_still_score_as_they_did(kind):
    """These files stand for users' stored models. Never make them anew to pass this test."""
    stored = json.loads((STORED / "scores.json").read_text())
    days = [datetime.fromisoformat(day) for day in stored["rows"]["day"]]
    table = make_table(stored["rows"] | {"day": days}, text=["note"])
    assert predict(Trained.open(STORED / kind), table).score == pytest.approx(
        stored[kind], abs=1e-6
    )


def test_the_folds_can_be_left_out(tmp_path):
    table = mixed()
    split = folded(table)
    trained = fit("linear", table, split)
    trained.save(tmp_path)
    wanted = score(trained, table, split).score
    assert np.array_equal(score(Trained.open(tmp_path), table, split).score, wanted)
    shutil.rmtree(tmp_path / "folds")
    opened = Trained.open(tmp_path)
    assert np.array_equal(predict(opened, table).score, predict(trained, table).score)
    with pytest.raises(FourfoldError, match="without its folds"):
        score(opened, table, split)


def rewrite(folder, change):
    with zipfile.ZipFile(folder / "model.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(files["model.json"])
    change(document)
    with zipfile.ZipFile(folder / "model.zip", "w") as archive:
        for name, content in (files | {"model.json": json.dumps(document)}).items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda document: document.update(format=2), "later release"),
        (lambda document: document["model"].update({"is": "unknown"}), "damaged"),
        (lambda document: document["model"]["learner"].update(width=0), "damaged"),
    ],
)
def test_a_changed_file_is_refused(change, says, tmp_path):
    fit("decision_tree", mixed()).save(tmp_path)
    rewrite(tmp_path, change)
    with pytest.raises(DataError, match=says):
        Trained.open(tmp_path)


def test_a_missing_or_cut_file_is_refused(tmp_path):
    with pytest.raises(DataError, match="no stored model"):
        Trained.open(tmp_path)
    (tmp_path / "model.zip").write_bytes(b"PK")
    with pytest.raises(DataError, match="damaged"):
        Trained.open(tmp_path)


def test_an_estimator_is_opened_only_if_it_is_safe_and_scores_alike():
    table = mixed()
    trained = fit("naive_bayes.GaussianNB", table)

    def predict_with(**changes):
        learner = replace(trained.model.learner, **changes)
        return predict(replace(trained, model=replace(trained.model, learner=learner)), table)

    with pytest.raises(DataError, match="not safe"):
        predict_with(archive=skops.io.dumps(FunctionTransformer(json.dumps)))
    with pytest.raises(DataError, match="does not score as it did"):
        predict_with(expected=trained.model.learner.expected + 0.1)
