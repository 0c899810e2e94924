"""What a trained model leans on: over all rows, and for each of its worst errors."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from fourfold.analysis.draws import sample
from fourfold.analysis.subject import Subject
from fourfold.data.table import Positions
from fourfold.metrics.decide import classes_by
from fourfold.metrics.estimate import value
from fourfold.metrics.metric import Metric
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.scored import Answers
from fourfold.metrics.thresholds import DEFAULT_THRESHOLD
from fourfold.records.digits import digits

if TYPE_CHECKING:
    from fourfold.models.training import Trained

_MOST_EXPLAINED, _LEAST_EXPLAINED = 200, 20
_MOST_ROWS_BY_CLASSES = 1_000
_MOST_ROWS, _LEAST_ROWS = 5_000, 1_000
_MOST_SCORINGS = 40_000


def permutation_importance(
    subject: Subject, trained: "Trained", metric: Metric, draws: Array
) -> tuple[dict[str, float], str]:
    """How much the metric worsens when each column is shuffled, largest first, and a note."""
    from fourfold.models.scoring import score_shuffled

    most = min(_MOST_ROWS, max(_LEAST_ROWS, _MOST_SCORINGS // max(len(trained.columns), 1)))
    places = sample(draws, most)
    before, threshold = subject.predictions.take(places), subject.mistakes.threshold
    # The same threshold on both sides, also where the decisions were cross-fitted.
    usual = Answers(rows=places, score=before.score, prediction=before.prediction)
    start = value(_decided(before, usual, threshold), metric)
    if start is None:
        return {}, f"No importance: {metric.name} cannot be measured on {len(places):,} rows."
    losses = {}
    for name, answers in score_shuffled(
        trained, subject.table, subject.split, subject.rows[places]
    ):
        if (after := value(_decided(before, answers, threshold), metric)) is not None:
            losses[name] = start - after if metric.higher_is_better else after - start
    rows = f"{len(places):,} rows"
    if len(places) < len(subject.rows):
        rows = f"a sample of {len(places):,} of the {len(subject.rows):,} rows"
    note = f"How much {metric.name} worsens when a column is shuffled once, on {rows}."
    return dict(sorted(losses.items(), key=lambda item: (-item[1], item[0]))), note


def _decided(like: Predictions, answers: Answers, threshold: float | None) -> Predictions:
    score, prediction = answers.score, answers.prediction
    if score is not None:
        prediction = classes_by(score, DEFAULT_THRESHOLD if threshold is None else threshold)
    decided = np.asarray(prediction, dtype=like.prediction.dtype)
    return replace(like, score=score, prediction=decided)


def most_explained(subject: Subject) -> int:
    """How many rows of each table get `pushed_by`. A row's cost grows with the classes."""
    affordable = _MOST_ROWS_BY_CLASSES // max(len(subject.table.classes), 1)
    return max(_LEAST_EXPLAINED, min(_MOST_EXPLAINED, affordable))


def pushed_by(subject: Subject, trained: "Trained", places: Positions) -> pl.Series:
    """Such as `hour +0.81; carrier -0.2`, for the first few of these places."""
    from fourfold.models.contributions import top_contributions

    rows = subject.rows[places[: most_explained(subject)]]
    found = top_contributions(trained, subject.table, subject.split, rows) if len(rows) else []
    texts = [
        "; ".join(f"{name} {digits(push, signed=True)}" for name, push in row) for row in found
    ]
    column = pl.Series("pushed_by", [text or None for text in texts], dtype=pl.String)
    return column.extend_constant(None, len(places) - len(rows))
