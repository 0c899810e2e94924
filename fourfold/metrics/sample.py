"""Predictions with the work that metrics share, done once and only when asked for."""

from dataclasses import replace

import numpy as np

from fourfold.metrics.cells import Confusion, Margins
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.ranks import Ranks
from fourfold.stats.cached import cached
from fourfold.stats.ordering import by_code
from fourfold.stats.segments import Segments
from fourfold.stats.variance import Units, effective_size

_SUM_TOLERANCE = 0.031
"""How far a row of probabilities, rounded to two decimals, is taken to miss a sum of 1."""


def are_probabilities(score: Array | None) -> bool:
    if score is None or not score.size or score.min() < 0 or score.max() > 1:
        return False
    return score.ndim == 1 or bool(np.abs(score.sum(axis=1) - 1).max() <= _SUM_TOLERANCE)


class Sample:
    """Rows in segments, which are measured together: every figure has one entry for each.

    Rows of weight zero are left out: they are no evidence of anything.
    """

    def __init__(self, predictions: Predictions, segments: Segments | None = None) -> None:
        segments = segments or Segments.of([len(predictions)])
        if predictions.weight is not None and not predictions.weight.all():
            kept = predictions.weight > 0
            predictions, segments = predictions.take(kept), segments.kept(kept)
        self.predictions = predictions
        self.segments = segments
        self.weight = predictions.weight
        self.rows = len(predictions)
        self.multiclass = predictions.task == "multiclass"
        self.classes = len(predictions.classes) if self.multiclass else 2

    def mean(self, values: Array) -> Array:
        if self.weight is None:
            return np.asarray(self.segments.sum(values) / self.total)
        return np.asarray(self.segments.dot(values, self.weight) / self.total)

    def weighted(self, values: Array) -> Array:
        return values if self.weight is None else values * self.weight

    @cached
    def total(self) -> Array:
        return self.segments.sizes * 1.0 if self.weight is None else self.segments.sum(self.weight)

    @cached
    def size(self) -> Array:
        """The number of equally weighted rows that would tell as much."""
        return self.total if self.weight is None else effective_size(self.weight, self.segments)

    @property
    def score(self) -> Array:
        assert self.predictions.score is not None
        return self.predictions.score

    @cached
    def probabilities(self) -> bool:
        known = self.predictions.probabilities
        return are_probabilities(self.predictions.score) if known is None else known

    @cached
    def positive(self) -> Array:
        return np.asarray(self.predictions.label == 1)

    @cached
    def error(self) -> Array:
        """In regression, the prediction less the actual value."""
        return np.subtract(self.predictions.prediction, self.predictions.label, dtype=np.float64)

    @cached
    def confusion(self) -> Confusion:
        p = self.predictions
        return Confusion(self.segments, self.weight, p.label, p.prediction, self.classes)

    @cached
    def margins(self) -> Margins:
        return Margins.of(self.confusion.mass)

    @cached
    def ranks(self) -> Ranks:
        return Ranks(self.segments, self.weight, self.positive, self.score)

    @cached
    def clusters(self) -> Units | None:
        return self._units(self.predictions.cluster)

    @cached
    def folds(self) -> Units | None:
        return self._units(self.predictions.fold)

    def _units(self, codes: Array | None) -> Units | None:
        if codes is None or not self.rows:
            return None
        return Units.of(codes, self.weight, self.segments)

    @cached
    def by_fold(self) -> tuple[Array, "Sample"]:
        """The rows with a segment for each fold of each segment, and where they came from."""
        assert self.folds is not None
        order, folds = by_code(self.folds.code, int(self.folds.count.sum()))
        return order, Sample(replace(self.predictions, fold=None).take(order), folds)

    @cached
    def by_class(self) -> dict[int, "Sample"]:
        """Each class that some row has, against the rest."""
        present = np.flatnonzero(self.margins.actual.any(axis=1)).tolist()
        return {k: self.against_rest(k) for k in present}

    def against_rest(self, k: int) -> "Sample":
        p = self.predictions
        binary = replace(
            p,
            task="binary",
            classes=("other", p.classes[k]),
            label=(p.label == k).view(np.int8),
            prediction=(p.prediction == k).view(np.int8),
            score=None if p.score is None else p.score[:, k],
            probabilities=self.probabilities,
        )
        one = Sample(binary, self.segments)
        one.clusters, one.folds = self.clusters, self.folds
        return one
