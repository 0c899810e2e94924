"""A model's output on the rows of a split, before and after a threshold is applied."""

from dataclasses import dataclass
from functools import cached_property

from fourfold.data.table import Positions
from fourfold.metrics.predictions import Array, Predictions


@dataclass(frozen=True, kw_only=True)
class Answers:
    """What a model says about some rows, with no threshold applied."""

    rows: Positions
    score: Array | None = None
    """Shaped like `Predictions.score`."""
    prediction: Array | None = None
    """A regression's values, or classes that were supplied. Else the scores decide."""
    features: int | None = None
    on_train: "Answers | None" = None
    """The same for a sample of the rows that the model was fitted to."""


@dataclass(frozen=True, kw_only=True)
class Scored:
    """A model's decisions on `Split.scored`, which `rows` repeats."""

    rows: Positions
    predictions: Predictions
    is_test: Array | None
    """Tells judged rows from tuning rows; None when every row is both."""
    threshold: float | None = None
    """For new rows. Cross-fitted decisions used a threshold per fold instead."""
    threshold_note: str | None = None
    shortfall: float = 0.0
    """How far under its rule's floor the best threshold stays on the tuning rows."""
    on_train: Predictions | None = None

    @cached_property
    def judged(self) -> Predictions:
        return self.predictions if self.is_test is None else self.predictions.take(self.is_test)

    @cached_property
    def tuning(self) -> Predictions:
        return self.predictions if self.is_test is None else self.predictions.take(~self.is_test)

    @property
    def judged_rows(self) -> Positions:
        return self.rows if self.is_test is None else self.rows[self.is_test]

    @property
    def tuning_rows(self) -> Positions:
        return self.rows if self.is_test is None else self.rows[~self.is_test]
