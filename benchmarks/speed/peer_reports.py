"""A CSV of supplied scores to a stored report. Run as: peer_reports.py PEER CSV FOLDER."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.speed.terms import THRESHOLD


def _supplied_model() -> Any:
    """skore takes only a model, and MLflow gives ROC-AUC only for one."""
    from sklearn.base import BaseEstimator, ClassifierMixin

    class Supplied(ClassifierMixin, BaseEstimator):
        def fit(self, X: Any = None, y: Any = None) -> "Supplied":
            self.classes_ = np.array([0, 1])
            return self

        def predict_proba(self, X: pd.DataFrame) -> np.ndarray:
            return np.column_stack([1 - X["score"], X["score"]])

        def predict(self, X: pd.DataFrame) -> np.ndarray:
            return (X["score"] >= THRESHOLD).to_numpy(int)

    return Supplied().fit()


def skore(frame: pd.DataFrame, folder: Path) -> float:
    from skore import EstimatorReport

    inputs = frame.drop(columns="label")
    report = EstimatorReport(_supplied_model(), X_test=inputs, y_test=frame.label, pos_label=1)
    (folder / "report.html").write_text(report._repr_html_(), encoding="utf-8")
    return float(report.metrics.roc_auc())


def evidently(frame: pd.DataFrame, folder: Path) -> float:
    from evidently import BinaryClassification, DataDefinition, Dataset, Report
    from evidently.presets import ClassificationPreset

    task = BinaryClassification(target="label", prediction_probas="score")
    data = Dataset.from_pandas(frame, DataDefinition(classification=[task]))
    found = Report([ClassificationPreset()]).run(data)
    found.save_html(str(folder / "report.html"))
    values = {one["metric_name"].partition("(")[0]: one["value"] for one in found.dict()["metrics"]}
    return float(values["RocAuc"])


def mlflow(frame: pd.DataFrame, folder: Path) -> float:
    import mlflow

    mlflow.set_tracking_uri(f"sqlite:///{folder / 'mlflow.db'}")
    experiment = mlflow.create_experiment("bench", (folder / "artifacts").as_uri())
    with mlflow.start_run(experiment_id=experiment):
        model = mlflow.sklearn.log_model(
            _supplied_model(), name="model", pip_requirements=[], serialization_format="cloudpickle"
        )
        found = mlflow.models.evaluate(
            model.model_uri,
            frame,
            targets="label",
            model_type="classifier",
            evaluator_config={"log_model_explainability": False},
        )
    return float(found.metrics["roc_auc"])


if __name__ == "__main__":
    peer = {one.__name__: one for one in (skore, evidently, mlflow)}[sys.argv[1]]
    roc_auc = peer(pd.read_csv(sys.argv[2]), Path(sys.argv[3]))
    print(json.dumps({"roc_auc": roc_auc}))
