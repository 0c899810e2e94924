"""Which rows a model gets wrong, and how badly. What differs between tasks is settled here."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from fourfold.analysis.calibration import SURE, gives_chances, logit
from fourfold.metrics.predictions import Array, Predictions
from fourfold.stats.cached import cached

FILES = {
    "fp": "false_positives",
    "fn": "false_negatives",
    "misclassified": "misclassified",
    "over": "over",
    "under": "under",
}
_WORST_SHARE = 0.1
_NEAR_ODDS, _FAR_ODDS, _SURE_CHANCE = 1.5, 4.0, 0.8
_NEAR_DEVIATIONS, _FAR_DEVIATIONS = 0.25, 1.0
_NEAR_TOLERANCES, _FAR_TOLERANCES = 0.2, 2.0
_PILE_ROWS, _PILE_SHARE, _PILE_HEIGHT = 10, 0.05, 2
_SLACK = 1e-6
"""Keeps a score of exactly 0.8 or 0.6 on the side that the rules name, as a float32 too."""


@dataclass(frozen=True)
class Mistakes:
    """Arrays have an entry per row of the predictions."""

    tables: dict[str, Array]
    """A mask for each table of errors, by the keys of FILES."""
    badness: Callable[[Array], Array]
    """For some places within one table; higher is worse."""
    borderline: Array | None = None
    confident: Array | None = None
    cost: Array | None = None
    """What the row costs if it is an error."""
    threshold: float | None = None
    tolerance: float | None = None

    @cached
    def wrong(self) -> Array:
        return np.asarray(np.logical_or.reduce(list(self.tables.values())))


def find_mistakes(
    predictions: Predictions, threshold: float | None, tolerance: float | None
) -> Mistakes:
    if predictions.task == "regression":
        return _misses(predictions, tolerance)
    return _binary(predictions, threshold) if predictions.task == "binary" else _mixups(predictions)


def is_wrong(predictions: Predictions, tolerance: float | None) -> Array:
    if predictions.task == "regression":
        return _misses(predictions, tolerance).wrong
    return np.asarray(predictions.label != predictions.prediction)


def _binary(predictions: Predictions, threshold: float | None) -> Mistakes:
    positive, flagged, score = (
        predictions.label == 1,
        predictions.prediction == 1,
        predictions.score,
    )
    tables = {"fp": flagged & ~positive, "fn": positive & ~flagged}
    cost = None
    if predictions.cost_fp is not None and predictions.cost_fn is not None:
        cost = np.where(positive, predictions.cost_fn, predictions.cost_fp)
    if score is None:
        return Mistakes(tables, np.zeros_like if cost is None else cost.take, cost=cost)
    # Supplied decisions come with no threshold: theirs is the one that flags as many rows.
    line = float(np.quantile(score, 1 - flagged.mean())) if threshold is None else threshold
    if gives_chances(predictions):
        steps = np.log([1 / _FAR_ODDS, 1 / _NEAR_ODDS, _NEAR_ODDS, _FAR_ODDS])
        floor, low, high, ceiling = 1 / (1 + np.exp(-logit(np.array(line)) - steps))
        floor, ceiling, slack = min(floor, 1 - _SURE_CHANCE), max(ceiling, _SURE_CHANCE), _SLACK
    else:
        steps = np.array([-_FAR_DEVIATIONS, -_NEAR_DEVIATIONS, _NEAR_DEVIATIONS, _FAR_DEVIATIONS])
        (floor, low, high, ceiling), slack = line + steps * score.std(), 0.0
    borderline = (score >= low * (1 - slack)) & (score <= high * (1 + slack))
    confident = tables["fp"] & (score >= ceiling - slack) | tables["fn"] & (score <= floor + slack)

    def badness(places: Array) -> Array:
        return np.where(positive[places], -score[places], score[places])

    return Mistakes(tables, badness, borderline, confident & ~borderline, cost, threshold)


def _mixups(predictions: Predictions) -> Mistakes:
    wrong, score = predictions.label != predictions.prediction, predictions.score
    if score is None:
        return Mistakes({"misclassified": wrong}, np.zeros_like)
    own = score[np.arange(len(wrong)), predictions.label]
    others = np.arange(score.shape[1]) != predictions.label[:, None]
    rival = score.max(axis=1, where=others, initial=-np.inf)
    if gives_chances(predictions):
        badness = rival - own
        borderline = np.abs(np.log((rival + SURE) / (own + SURE))) <= math.log(_NEAR_ODDS)
        confident = rival >= _SURE_CHANCE - _SLACK
    else:
        badness = (rival - own) / (score.std() or 1.0)
        borderline, confident = np.abs(badness) <= _NEAR_DEVIATIONS, badness >= _FAR_DEVIATIONS
    return Mistakes({"misclassified": wrong}, badness.take, borderline, confident & wrong)


def _misses(predictions: Predictions, tolerance: float | None) -> Mistakes:
    miss = predictions.prediction.astype(np.float64) - predictions.label
    size = np.abs(miss)
    if tolerance is None:
        tolerance = float(np.quantile(size, 1 - _WORST_SHARE))
    tables = {"over": miss > tolerance, "under": miss < -tolerance}
    if tolerance == 0:
        return Mistakes(tables, size.take, cost=size, tolerance=tolerance)
    borderline = np.abs(size - tolerance) <= _NEAR_TOLERANCES * tolerance
    confident = size >= _FAR_TOLERANCES * tolerance
    return Mistakes(tables, size.take, borderline, confident, size, tolerance=tolerance)


def capped_labels(predictions: Predictions, mistakes: Mistakes) -> Iterator[str]:
    """Notes on a numeric target that piles up at an end. No slice can tell: none uses the label."""
    label, wrong = predictions.label, mistakes.wrong
    if predictions.classes or not wrong.any():
        return
    for end, value in (("largest", label.max()), ("smallest", label.min())):
        there = label == value
        rows, errors = there.mean(), there[wrong].mean()
        if there.sum() < _PILE_ROWS or errors < max(_PILE_SHARE, 2 * rows):
            continue
        if there.sum() >= _PILE_HEIGHT * np.unique(label[~there], return_counts=True)[1].max(
            initial=0
        ):
            yield (
                f"The label has its {end} value, {value:,.15g}, in {rows:.1%} of the rows and in "
                f"{errors:.0%} of the errors: it may have been capped there."
            )


def outputs(predictions: Predictions) -> pl.DataFrame:
    """Label, score and prediction as users see them, then what else the task has to show."""
    label, prediction, score = predictions.label, predictions.prediction, predictions.score
    if predictions.task == "regression":
        frame = pl.DataFrame({"label": label, "prediction": prediction})
        miss = pl.col("prediction") - pl.col("label")
        return frame.select(
            "label", pl.lit(None, pl.Float64).alias("score"), "prediction", miss=miss
        )
    classes = pl.Series(predictions.classes)
    frame = pl.DataFrame({"label": classes.gather(label), "prediction": classes.gather(prediction)})
    extra: dict[str, pl.Expr | pl.Series] = {}
    if predictions.task == "multiclass":
        extra["pair"] = pl.format("{} → {}", "label", "prediction")
        if score is not None:
            rows = np.arange(len(label))
            extra["label_score"], score = pl.Series(score[rows, label]), score[rows, prediction]
    shown = pl.repeat(None, len(label), dtype=pl.Float64) if score is None else pl.Series(score)
    return frame.select("label", shown.alias("score"), "prediction", **extra)
