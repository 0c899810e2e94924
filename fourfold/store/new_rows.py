"""Scoring rows with a stored run's model, exactly as the run did."""

from pathlib import Path

from fourfold.data.table import Positions, Table
from fourfold.faults import FourfoldError
from fourfold.metrics.decide import classes_by
from fourfold.metrics.predictions import Array
from fourfold.metrics.thresholds import DEFAULT_THRESHOLD
from fourfold.models.scoring import predict
from fourfold.models.training import Trained
from fourfold.records.result import Result


def open_model(result: Result, name: str) -> Trained:
    folder = Path(result.run_dir) / "models" / name
    if not folder.is_dir():
        raise FourfoldError(f"{folder} is missing.")
    return Trained.open(folder)


def answer(
    trained: Trained, threshold: float | None, table: Table, rows: Positions | None = None
) -> tuple[Array | None, Array]:
    """The scores, if the model gives any, and the predictions at the run's threshold."""
    answers = predict(trained, table, rows)
    if answers.prediction is not None:
        return answers.score, answers.prediction
    assert answers.score is not None
    chosen = DEFAULT_THRESHOLD if threshold is None else threshold
    return answers.score, classes_by(answers.score, chosen)
