"""Predictions with the work that metrics share, done once and only when asked for."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from fourfold.metrics.cells import Confusion, Margins, Ranks
from fourfold.metrics.predictions import Array, Predictions
from fourfold.stats.variance import Units, dot, effective_size

_SUM_TOLERANCE = 0.031
"""How far a row of probabilities, rounded to two decimals, is taken to miss a sum of 1."""


def are_probabilities(score: Array | None) -> bool:
    if score is None or not score.size or score.min() < 0 or score.max() > 1:
        return False
    return score.ndim == 1 or bool(np.abs(score.sum(axis=1) - 1).max() <= _SUM_TOLERANCE)


class Sample:
    """Rows of weight zero are left out: they are no evidence of anything."""

    def __init__(self, predictions: Predictions) -> None:
        if predictions.weight is not None and not predictions.weight.all():
            predictions = predictions.take(predictions.weight > 0)
        self.predictions = predictions
        self.weight = predictions.weight
        self.rows = len(predictions)
        self.multiclass = predictions.task == "multiclass"
        self.classes = len(predictions.classes) if self.multiclass else 2
        self.total = float(self.rows if self.weight is None else self.weight.sum())

    def mean(self, values: Array) -> float:
        if self.weight is None:
            return float(values.sum(dtype=np.float64)) / self.total
        return dot(values, self.weight) / self.total

    def weighted(self, values: Array) -> Array:
        return values if self.weight is None else values * self.weight

    @cached_property
    def size(self) -> float:
        """The number of equally weighted rows that would tell as much."""
        return self.rows if self.weight is None else effective_size(self.weight)

    @property
    def score(self) -> Array:
        assert self.predictions.score is not None
        return self.predictions.score

    @cached_property
    def probabilities(self) -> bool:
        known = self.predictions.probabilities
        return are_probabilities(self.predictions.score) if known is None else known

    @cached_property
    def positive(self) -> Array:
        return np.asarray(self.predictions.label == 1)

    @cached_property
    def error(self) -> Array:
        """In regression, the prediction less the actual value."""
        return np.subtract(self.predictions.prediction, self.predictions.label, dtype=np.float64)

    @cached_property
    def confusion(self) -> Confusion:
        p = self.predictions
        return Confusion(self.weight, p.label, p.prediction, self.classes)

    @cached_property
    def margins(self) -> Margins:
        return Margins.of(self.confusion.mass)

    @cached_property
    def ranks(self) -> Ranks:
        return Ranks(self.weight, self.positive, self.score)

    @cached_property
    def clusters(self) -> Units | None:
        return self._units(self.predictions.cluster)

    @cached_property
    def folds(self) -> Units | None:
        return self._units(self.predictions.fold)

    def _units(self, codes: Array | None) -> Units | None:
        return None if codes is None or not self.rows else Units.of(codes, self.weight)

    @cached_property
    def by_fold(self) -> list[tuple[Array, "Sample"]]:
        """Each fold's positions and rows."""
        assert self.folds is not None
        whole = replace(self.predictions, fold=None)
        places = [np.flatnonzero(self.folds.code == k) for k in range(self.folds.count)]
        return [(place, Sample(whole.take(place))) for place in places]

    @cached_property
    def by_class(self) -> dict[int, "Sample"]:
        """Each class that some row has, against the rest."""
        present = np.flatnonzero(np.bincount(self.predictions.label)).tolist()
        return {k: self.against_rest(k) for k in present}

    def against_rest(self, k: int) -> "Sample":
        p = self.predictions
        return Sample(
            replace(
                p,
                task="binary",
                classes=("other", p.classes[k]),
                label=(p.label == k).view(np.int8),
                prediction=(p.prediction == k).view(np.int8),
                score=None if p.score is None else p.score[:, k],
                probabilities=self.probabilities,
            )
        )
