"""What a metric is: a value, and how far each row moves it.

The second part, the influence, gives every interval and comparison: squared and summed it is the
variance, summed within groups or folds first it respects them, and subtracted row by row it pairs
two models.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from fourfold.metrics.cells import Cells, Margins
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.sample import Sample
from fourfold.records.table import Task


@dataclass(frozen=True, kw_only=True)
class Influence:
    slope: Array
    """The value's derivative by the weight of a row: one for each cell, or else for each row."""
    cells: Cells | None = None
    size: float
    """The effective number of rows that the value rests on."""
    freedom: float | None = None
    """Degrees of freedom among independent rows; None for the normal distribution."""
    excess: tuple[float, float] = (0.0, 0.0)
    """What noise alone has added to the value: a high guess and a low one."""
    note: str | None = None

    def by_row(self) -> Array:
        return self.slope if self.cells is None else self.slope.ravel()[self.cells.of_row]


@dataclass(frozen=True)
class Reading:
    value: float | None
    influence: Callable[[], Influence] | None = None
    """Called only for an interval. Without it, the rows are resampled."""
    note: str | None = None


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


def mean_of(sample: Sample, losses: Array, note: str | None = None) -> Reading:
    """The weighted mean of one number per row."""
    mean = sample.mean(losses)
    return Reading(mean, lambda: centred(sample, losses - mean), note)


def centred(sample: Sample, deviations: Array) -> Influence:
    """The influence on a mean, from each row's deviation, which is overwritten."""
    deviations /= sample.total
    return Influence(slope=deviations, size=sample.size, freedom=max(sample.size - 1, 1.0))
