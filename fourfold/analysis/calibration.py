"""What a score turns out to mean over all rows, so that a fault everywhere blames no slice."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.sample import are_probabilities

SURE = 1e-6
"""A probability is kept this far from 0 and 1."""
_EVEN_STEPS = 1024
_RANK_STEPS = 256
_MOST_KNOTS = 7
_ROWS_PER_KNOT = 30
_BULK, _BEYOND_BULK = (0.3, 0.7), 5
_RIDGE = 1e-3
_NEWTON_STEPS = 30
_LONGEST_STEP = 2.0


def logit(probability: Array) -> Array:
    kept = np.clip(probability.astype(np.float64, copy=False), SURE, 1 - SURE)
    return np.asarray(np.log(kept / (1 - kept)))


def gives_chances(predictions: Predictions) -> bool:
    """Whether the scores are probabilities."""
    known = predictions.probabilities
    return are_probabilities(predictions.score) if known is None else known


def by_rank(values: Array, shares: Array) -> Array:
    """For each value, how many of these quantiles it reaches. Equal quantiles count once."""
    cuts = np.sort(values)[(shares * len(values)).astype(int)]
    return np.searchsorted(np.unique(cuts), values, side="right")


@dataclass(frozen=True)
class Scale:
    """A score in fine steps. Curves are fitted to the steps, which is far cheaper than to rows."""

    step: Array
    """Each row's step."""
    middle: Array
    """Each step's mean score."""

    @classmethod
    def even(cls, score: Array) -> "Scale":
        span = float(np.ptp(score)) or 1.0
        return cls._of(((score - score.min()) * ((_EVEN_STEPS - 1) / span)).astype(np.intp), score)

    @classmethod
    def ranked(cls, score: Array) -> "Scale":
        return cls._of(by_rank(score, np.arange(1, _RANK_STEPS) / _RANK_STEPS), score)

    @classmethod
    def _of(cls, step: Array, score: Array) -> "Scale":
        return cls(step, np.bincount(step, score) / np.maximum(np.bincount(step), 1))

    def chance(self, events: Array, trials: Array) -> Array:
        """Per step, the chance of the event: a rising logistic curve with a few knots."""

        def fit(basis: Array) -> Array:
            ridge, heights = _RIDGE * np.eye(basis.shape[1]), np.zeros(basis.shape[1])
            for _ in range(_NEWTON_STEPS):
                chance = 1 / (1 + np.exp(-basis @ heights))
                slope = basis.T @ (events - trials * chance) - _RIDGE * heights
                curvature = (basis.T * (trials * chance * (1 - chance))) @ basis + ridge
                move = np.linalg.solve(curvature, slope)
                heights += move / max(1, np.abs(move).max() / _LONGEST_STEP)
                if np.abs(move).max() < SURE:
                    break
            return heights

        basis = self._basis(trials, min(events.sum(), trials.sum() - events.sum()))
        return np.asarray(np.clip(1 / (1 + np.exp(-_rising(fit, basis))), SURE, 1 - SURE))

    def trend(self, residual: Array, weight: Array) -> Array:
        """For each row, the part of its residual that a rising curve of the score accounts for."""
        mass = np.bincount(self.step, weight)
        sums = np.bincount(self.step, weight * residual) + mass * self.middle

        def fit(basis: Array) -> Array:
            return np.asarray(np.linalg.lstsq((basis.T * mass) @ basis, basis.T @ sums)[0])

        shift = _rising(fit, self._basis(mass, mass.sum())) - self.middle
        # A few wild predictions are not what is off everywhere.
        low, high = np.quantile(shift, _BULK, weights=mass, method="inverted_cdf")
        reach = _BEYOND_BULK * (high - low)
        return np.asarray(shift.clip(low - reach, high + reach)[self.step])

    def _basis(self, mass: Array, telling_rows: float) -> Array:
        count = int(min(_MOST_KNOTS, 2 + telling_rows / _ROWS_PER_KNOT))
        used = mass > 0
        reached = np.cumsum(mass[used])
        places = np.searchsorted(reached, np.linspace(0, reached[-1], count))
        knots = np.unique(self.middle[used][places])
        return np.stack([np.interp(self.middle, knots, hat) for hat in np.eye(len(knots))], axis=1)


def _rising(fit: Callable[[Array], Array], basis: Array) -> Array:
    """The fitted curve, with neighbouring knots tied together for as long as it falls.

    A curve that could fall would explain away a slice whose scores are broken altogether.
    """
    while (np.diff(heights := fit(basis)) < 0).any():
        place = int(np.diff(heights).argmin())
        basis[:, place + 1] += basis[:, place]
        basis = np.delete(basis, place, axis=1)
    return np.asarray(basis @ heights)
