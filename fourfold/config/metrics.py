"""The keys that shape metrics: thresholds, costs and the user's own metrics."""

from pathlib import Path
from typing import Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    StrictFloat,
    ValidationInfo,
    field_validator,
    model_validator,
)

from fourfold.config.section import Section


class Cost(Section):
    fp: NonNegativeFloat | str
    """The cost of a false positive: a number, or a column."""
    fn: NonNegativeFloat | str
    """The cost of a false negative: a number, or a column."""

    @model_validator(mode="after")
    def _some_cost(self) -> Self:
        if self.fp == self.fn == 0:
            raise ValueError("fp and fn are both 0; give one of them a cost")
        return self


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


Threshold = StrictFloat | ThresholdRule


class OwnMetric(Section):
    function: str
    """`module:function` or `file.py:function`, given the labels and the predictions or scores."""
    better: Literal["higher", "lower"]
    """Which direction is an improvement."""
    takes: Literal["prediction", "score"] = "prediction"
    """What the function takes after the labels."""

    @field_validator("function")
    @classmethod
    def _located(cls, function: str, info: ValidationInfo) -> str:
        """A module beside the config becomes its file's path, which any folder can run."""
        source, _, name = function.rpartition(":")
        if not source or not name.isidentifier():
            raise ValueError("write module:function, such as my_metrics:profit")
        folder = Path((info.context or {}).get("folder") or Path.cwd())
        if source.endswith(".py"):
            return f"{(folder / source).resolve()}:{name}"
        module = folder.joinpath(*source.split("."))
        for file in (Path(f"{module}.py"), module / "__init__.py"):
            if file.is_file():
                return f"{file.resolve()}:{name}"
        return function
