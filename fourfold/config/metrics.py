"""The keys that shape metrics: thresholds, costs and the user's own metrics."""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, model_validator

from fourfold.config.section import Section


class Cost(Section):
    fp: NonNegativeFloat | str
    """The cost of a false positive: a number, or a column."""
    fn: NonNegativeFloat | str
    """The cost of a false negative: a number, or a column."""


class ThresholdRule(Section):
    maximize: str | None = None
    """Take the threshold at which this metric is best."""
    cost: Cost | None = None
    """Take the threshold with the least cost."""
    recall_at_least: float | None = Field(None, gt=0, le=1)
    """Take the most precise threshold that reaches this recall."""
    precision_at_least: float | None = Field(None, gt=0, le=1)
    """Take the threshold with the most recall that reaches this precision."""

    @model_validator(mode="after")
    def _one_rule(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError(f"give exactly one of {', '.join(type(self).model_fields)}")
        return self


Threshold = float | ThresholdRule


class OwnMetric(Section):
    function: str
    """`module:function`, called with the labels and the scores or predictions."""
    better: Literal["higher", "lower"]
    """Which direction is an improvement."""
    takes: Literal["prediction", "score"] = "prediction"
    """What the function takes after the labels."""
