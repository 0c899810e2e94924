"""Maps from a model's scores to probabilities, one class against the rest."""

from dataclasses import dataclass

import numpy as np

from fourfold.metrics.predictions import Array
from fourfold.models.lesson import Truth
from fourfold.models.libraries import library

_MARGIN = 1e-4
"""Keeps the log-odds of 0 and 1 finite without making ties."""


@dataclass(frozen=True)
class Sigmoid:
    slope: float
    intercept: float
    takes_probability: bool

    @classmethod
    def fit(cls, score: Array, hit: Array, weight: Array, is_probability: bool) -> "Sigmoid":
        x = _log_odds(score) if is_probability else score
        # Platt's targets stop short of 0 and 1, so a perfect ranking still has a finite slope.
        hits, misses = hit.sum(), (~hit).sum()
        target = np.where(hit, (hits + 1) / (hits + 2), 1 / (misses + 2))
        weight = weight / weight.sum()

        def loss(line: Array) -> tuple[float, Array]:
            z = line[0] * x + line[1]
            error = weight * (_sigmoid(z) - target)
            return weight @ (np.logaddexp(0, z) - target * z), np.array([error @ x, error.sum()])

        # A negative slope would turn the model's ranking upside down on the strength of noise.
        bounds = [(_MARGIN, None), (None, None)]
        best = library("scipy.optimize").minimize(
            loss, [1.0, 0.0], jac=True, bounds=bounds, tol=1e-10
        )
        return cls(float(best.x[0]), float(best.x[1]), is_probability)

    def __call__(self, score: Array) -> Array:
        x = _log_odds(score) if self.takes_probability else score
        return _sigmoid(self.slope * x + self.intercept)


@dataclass(frozen=True)
class Isotonic:
    scores: Array
    probabilities: Array

    @classmethod
    def fit(cls, score: Array, hit: Array, weight: Array, is_probability: bool) -> "Isotonic":
        steps = library("sklearn.isotonic").IsotonicRegression().fit(score, hit * 1.0, weight)
        # So few rows cannot show that anything is certain.
        least = 0.5 / (len(score) + 1)
        return cls(steps.X_thresholds_, steps.y_thresholds_.clip(least, 1 - least))

    def __call__(self, score: Array) -> Array:
        return np.interp(score, self.scores, self.probabilities)


Curve = Sigmoid | Isotonic
_CURVES: dict[str, type[Curve]] = {"sigmoid": Sigmoid, "isotonic": Isotonic}


def fit_curves(method: str, scores: Array, truth: Truth, is_probability: bool) -> tuple[Curve, ...]:
    """A curve for the positive class of two, or for each of more."""
    columns = [1] if truth.classes == 2 else range(truth.classes)
    fit = _CURVES[method].fit
    return tuple(fit(scores[:, k], truth.label == k, truth.weight, is_probability) for k in columns)


def calibrate(curves: tuple[Curve, ...], scores: Array) -> Array:
    if len(curves) == 1:
        positive = curves[0](scores[:, 1])
        return np.column_stack([1 - positive, positive])
    found = np.column_stack([curve(scores[:, k]) for k, curve in enumerate(curves)])
    found += np.finfo(float).tiny
    return found / found.sum(axis=1, keepdims=True)


def _log_odds(probability: Array) -> Array:
    return np.log((probability + _MARGIN) / (1 - probability + _MARGIN))


def _sigmoid(z: Array) -> Array:
    return np.exp(-np.logaddexp(0, -z))
