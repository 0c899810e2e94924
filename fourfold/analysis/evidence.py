"""What each row says against a model, as numbers whose mean a weak slice raises or lowers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from fourfold.analysis.calibration import SURE, Scale, by_rank, gives_chances, logit
from fourfold.metrics.predictions import Array, Predictions
from fourfold.records.diagnosis import SliceKind

CELLS = 62
_CLASSES_ONE_BY_ONE = 6
"""With no more classes than this, each class is also searched for bias."""
_RESIDUAL_CUTS = np.array([0.03, 0.15, 0.35, 0.65, 0.85, 0.97])
_LOSS_CUTS = np.array([0.3, 0.6, 0.8, 0.9, 0.95, 0.98, 0.995])
_LEAST_EFFECT, _LEAST_EFFECT_ON_EVENTS = 0.15, 0.05
"""The second is lower because even a doubling of a rare event is a small part of its deviation."""


@dataclass(frozen=True)
class Signal:
    name: Literal["bias", "surprise", "loss"]
    """`y - p`; log loss beyond the entropy of `p`; or the loss itself."""
    value: Array
    variance: Array | None = None
    """The variance if the model is right. None if all rows are taken to share one."""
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
    """Rows of equal outcome have equal signals, so the signals are held once per outcome."""

    outcome: Array
    """For each row."""
    cell: Array
    """For each outcome, a coarser code below CELLS within which the signals hardly vary."""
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
        missed = (label != predictions.prediction).astype(np.intp)
        views = [lambda _: View(missed, np.arange(2), (Signal("loss", np.arange(2.0)),))]
    return lambda weight: [view(weight) for view in views]


def _event(
    happened: Array, score: Array, stated: bool, of_class: int, with_loss: bool
) -> Callable[[Array], View]:
    scale = Scale.even(logit(score)) if stated else Scale.ranked(score)
    outcome = 2 * scale.step + happened
    y = np.arange(2 * len(scale.middle)) % 2
    uncorrected = y - np.repeat(1 / (1 + np.exp(-scale.middle)), 2) if stated else None

    def view(weight: Array) -> View:
        mass = np.bincount(outcome, weight, len(y)).reshape(-1, 2)
        p = np.repeat(scale.chance(mass[:, 1], mass.sum(axis=1)), 2)
        odds, spread = logit(p), p * (1 - p)
        signals = [Signal("bias", y - p, spread, uncorrected)]
        if with_loss:
            signals += [
                Signal("surprise", (p - y) * odds, spread * odds**2),
                Signal("loss", -np.log(np.where(y, p, 1 - p))),
            ]
        # On the arcsine scale, equal widths hide equally little.
        angle = np.arcsin(np.sqrt(p))
        level = (angle - angle.min()) / (np.ptp(angle) + SURE) * (CELLS // 2)
        return View(outcome, 2 * level.astype(int) + y, tuple(signals), of_class)

    return view


def _residuals(scale: Scale, residual: Array, weight: Array) -> View:
    own = residual - scale.trend(residual, weight)
    return _row_by_row(Signal("bias", own, uncorrected=residual), Signal("loss", np.abs(residual)))


def _all_classes(label: Array, score: Array) -> Callable[[Array], View]:
    logs = np.log(np.maximum(score, SURE))
    entropy = -np.einsum("ij,ij->i", score, logs)
    scale = Scale.ranked(entropy)
    loss = -logs[np.arange(len(label)), label].astype(np.float64)

    def view(weight: Array) -> View:
        beyond = loss - entropy - scale.trend(loss - entropy, weight)
        return _row_by_row(Signal("surprise", beyond), Signal("loss", loss))

    return view


def _row_by_row(residual: Signal, loss: Signal) -> View:
    cell = by_rank(residual.value, _RESIDUAL_CUTS) * (len(_LOSS_CUTS) + 1)
    cell += by_rank(loss.value, _LOSS_CUTS)
    return View(np.arange(len(cell)), cell, (residual, loss))
