"""What a metric is: a value, and how far each row moves it.

The second part, the influence, gives every interval and comparison: squared and summed it is the
variance, summed within groups or folds first it respects them, and subtracted row by row it pairs
two models. Every figure here is an array with one entry for each of a sample's segments.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from fourfold.metrics.cells import Cells, Margins
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.sample import Sample
from fourfold.records.table import Task

Notes = dict[int, str]
"""By segment."""
ROUNDING = 1e-12
"""A relative difference this small comes from floating point, not from the rows."""
ONE_CLASS = "All rows are of one class."
NO_POSITIVE = "No row is positive."
_NO_ROWS = "There are no rows, or all have weight 0."
_NOT_FINITE = "The value is not a finite number."


@dataclass(frozen=True, kw_only=True)
class Influence:
    slope: Array
    """The value's derivative by the weight of a row: one for each cell, or else for each row."""
    cells: Cells | None = None
    size: Array
    """The effective number of rows that the value rests on."""
    freedom: Array | None = None
    """Degrees of freedom among independent rows; None for the normal distribution."""
    excess: list[tuple[float, float]] | None = None
    """What noise alone has added to the value: a high guess and a low one."""
    notes: Notes = field(default_factory=dict)

    def by_row(self) -> Array:
        return self.slope if self.cells is None else self.slope.ravel()[self.cells.of_row]


@dataclass(frozen=True)
class Reading:
    value: Array
    """NaN where there is nothing to measure. The influence means nothing there."""
    influence: Callable[[], Influence] | None = None
    """Called only for an interval. Without it, the rows are resampled."""
    notes: Notes = field(default_factory=dict)

    def noting(self, where: Array, note: str, *counts: Array) -> "Reading":
        """The note takes the place of others, with each segment's counts in its braces."""
        added = {k: note.format(*(c[k] for c in counts)) for k in where.nonzero()[0].tolist()}
        return Reading(self.value, self.influence, self.notes | added)

    def unless(self, where: Array, why: str, *counts: Array) -> "Reading":
        if not where.any():
            return self
        left = Reading(np.where(where, np.nan, self.value), self.influence, self.notes)
        return left.noting(where, why, *counts)

    def numbers(self) -> list[float | None]:
        return [None if math.isnan(one) else one for one in self.value.tolist()]


Formula = Callable[[Margins], Array]


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str
    meaning: str
    tasks: tuple[Task, ...]
    read: Callable[[Sample], Reading]
    needs: Literal["prediction", "score", "probability"] = "prediction"
    higher_is_better: bool = True
    lowest: float = 0.0
    highest: float = 1.0
    scale: Literal["wilson", "logit", "log", "linear"] = "wilson"
    """Where its interval is built. `log` takes the distance from the ideal."""
    decides: bool = True
    """Whether it may choose a model."""
    formula: Formula | None = None
    """For a metric of the confusion matrix: its value for many matrices at once."""
    own: bool = False

    @property
    def ideal(self) -> float:
        """The best possible value; infinite for a user's metric, whose range is unknown."""
        if self.higher_is_better:
            return self.highest
        return self.lowest if self.own else max(self.lowest, 0.0)

    @property
    def bounded(self) -> bool:
        return math.isfinite(self.highest - self.lowest)

    def lacks(self, predictions: Predictions) -> str | None:
        """Why this metric cannot be had from a model at all."""
        if predictions.task not in self.tasks:
            return f"{self.name} is not a metric of a {predictions.task} task."
        if self.needs != "prediction" and predictions.score is None:
            return "Needs scores, and the model gives only labels."
        return None


def read(sample: Sample, metric: Metric) -> Reading:
    """The metric's reading, in which each value is finite or else has a note."""
    if lack := metric.lacks(sample.predictions):
        return nothing(sample, lack)
    found = _raw(sample, metric) if sample.rows else nothing(sample, _NO_ROWS)
    finite = np.isfinite(found.value)
    inside = np.minimum(np.maximum(found.value, metric.lowest), metric.highest) + 0.0
    unexplained = dict.fromkeys((~finite).nonzero()[0].tolist(), _NOT_FINITE)
    found = Reading(np.where(finite, inside, np.nan), found.influence, unexplained | found.notes)
    return found.unless(sample.segments.sizes == 0, _NO_ROWS)


def _raw(sample: Sample, metric: Metric) -> Reading:
    if metric.needs == "probability" and not sample.probabilities:
        wanted = "that sum to 1" if sample.multiclass else "from 0 to 1"
        return nothing(sample, f"Needs probabilities {wanted}, and the scores are not.")
    with np.errstate(all="ignore"):
        return metric.read(sample)


def nothing(sample: Sample, why: str) -> Reading:
    count = sample.segments.count
    return Reading(np.full(count, np.nan), notes=dict.fromkeys(range(count), why))


def mean_of(sample: Sample, losses: Array) -> Reading:
    """The weighted mean of one number per row."""
    mean = sample.mean(losses)
    return Reading(mean, lambda: centred(sample, losses - sample.segments.each(mean)))


def centred(sample: Sample, deviations: Array) -> Influence:
    """The influence on a mean, from each row's deviation, which is overwritten."""
    deviations /= sample.segments.each(sample.total)
    return Influence(slope=deviations, size=sample.size, freedom=np.maximum(sample.size - 1, 1.0))
