"""What each row says against a model, as numbers whose mean a weak slice raises or lowers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from fourfold.analysis.calibration import SURE, Scale, by_rank, gives_chances, logit
from fourfold.metrics.predictions import Array, Predictions
from fourfold.records.diagnosis import SliceKind
from fourfold.stats.variance import dot

CELLS = 62
_CLASSES_ONE_BY_ONE = 6
"""With no more classes than this, each class is also searched for bias."""
_RESIDUAL_CELLS, _LOSS_CELLS = 10, 6
_LEAST_EFFECT, _LEAST_EFFECT_ON_EVENTS = 0.15, 0.05
"""The second is lower because even a doubling of a rare event is a small part of its deviation."""


@dataclass(frozen=True)
class Signal:
    name: Literal["bias", "surprise", "loss"]
    """`y - p`; log loss beyond the entropy of `p`; or the loss itself."""
    value: Array
    variance: Array | None = None
    """Each row's variance if the model is right. None if all rows are taken to share one."""
    uncorrected: Array | None = None
    """Of a bias: before allowing for what is off everywhere."""

    @property
    def least_effect(self) -> float:
        """In standard deviations of one row. Given enough rows, any trifle is significant."""
        return _LEAST_EFFECT if self.variance is None else _LEAST_EFFECT_ON_EVENTS

    @property
    def kind(self) -> SliceKind:
        return "hard" if self.name == "loss" else "wrong"


@dataclass(frozen=True)
class View:
    """Signals that are nearly constant within each cell, so that counts of cells can sum them."""

    cell: Array
    """Each row's cell, below CELLS."""
    signals: tuple[Signal, ...]
    of_class: int | None = None
    """The class whose probability is judged."""


Evidence = Callable[[Array], list[View]]
"""From each row's weight, which is 0 for rows that are set aside, to the views."""


def evidence(predictions: Predictions) -> Evidence:
    score, label = predictions.score, predictions.label
    views: list[Callable[[Array], View]]
    if predictions.task == "regression":
        residual = label - predictions.prediction.astype(np.float64)
        views = [partial(_residuals, Scale.ranked(predictions.prediction), residual)]
    elif score is not None and score.ndim == 1:
        views = [_event(label == 1, score, gives_chances(predictions), 1, with_loss=True)]
    elif score is not None and gives_chances(predictions):
        views = [_all_classes(label, score)]
        if score.shape[1] <= _CLASSES_ONE_BY_ONE:
            views += [
                _event(label == k, p, True, k, with_loss=False) for k, p in enumerate(score.T)
            ]
    else:
        # With no chances to hold it to, even a perfect model errs more in some places.
        missed = label != predictions.prediction
        views = [lambda _: View(missed.view(np.uint8), (Signal("loss", missed.astype(float)),))]
    return lambda weight: [view(weight) for view in views]


def _event(
    happened: Array, score: Array, stated: bool, of_class: int, with_loss: bool
) -> Callable[[Array], View]:
    scale = Scale.even(logit(score)) if stated else Scale.ranked(score)
    outcome = 2 * scale.step + happened
    uncorrected = happened - score if stated else None

    def view(weight: Array) -> View:
        # Worked out for each step and label, then looked up for each row.
        p = np.repeat(scale.chance(happened, weight), 2)
        y = np.arange(len(p)) % 2
        odds, spread = logit(p), p * (1 - p)
        signals = [Signal("bias", (y - p)[outcome], spread[outcome], uncorrected)]
        if with_loss:
            signals += [
                Signal("surprise", ((p - y) * odds)[outcome], (spread * odds**2)[outcome]),
                Signal("loss", -np.log(np.where(y, p, 1 - p))[outcome]),
            ]
        # On the arcsine scale, equal widths hide equally little.
        angle = np.arcsin(np.sqrt(p))
        level = (angle - angle.min()) / (np.ptp(angle) + SURE) * (CELLS // 2)
        cell = (2 * level.astype(int) + y).astype(np.uint8)
        return View(cell[outcome], tuple(signals), of_class)

    return view


def _residuals(scale: Scale, residual: Array, weight: Array) -> View:
    own = residual - scale.trend(residual, weight)[scale.step]
    signals = (Signal("bias", own, uncorrected=residual), Signal("loss", np.abs(residual)))
    return View(_cells(own, np.abs(residual)), signals)


def _all_classes(label: Array, score: Array) -> Callable[[Array], View]:
    logs = np.log(np.maximum(score, SURE))
    scale = Scale.ranked(-np.einsum("ij,ij->i", score, logs))
    loss = -logs[np.arange(len(label)), label].astype(np.float64)

    def view(weight: Array) -> View:
        beyond = loss - scale.trend(loss, weight)[scale.step]
        return View(_cells(beyond, loss), (Signal("surprise", beyond), Signal("loss", loss)))

    return view


def _cells(residual: Array, loss: Array) -> Array:
    cell = by_rank(residual, _RESIDUAL_CELLS) * _LOSS_CELLS + by_rank(loss, _LOSS_CELLS)
    return np.asarray(cell, dtype=np.uint8)


def standing_out(
    signal: Signal, inside: Array, weight: Array, half: slice, cluster: Array | None
) -> float:
    """By how many standard errors the signal's mean in a slice exceeds that of the other rows.

    The variance is the largest of what the model implies, what the rows show and what whole
    groups show, each taken as if the slice were like the rest. So a few rare events, one outlier
    or one group can never make a slice stand out.
    """
    value, inside, weight = signal.value[half], inside[half], weight[half]
    total = float(weight.sum())
    if total == 0:
        return 0.0
    centred = value - dot(weight, value) / total
    lever = weight * (inside - dot(weight, inside) / total)
    terms = lever * centred
    if signal.variance is None:
        implied = dot(lever, lever) * dot(weight * centred, centred) / total
    else:
        implied = dot(lever * lever, signal.variance[half])
    sums = terms[:0] if cluster is None else np.bincount(cluster[half], terms)
    variance = max(implied, dot(terms, terms), dot(sums, sums))
    return float(terms.sum() / np.sqrt(variance)) if variance > 0 else 0.0
