"""The `gates` and `retention` sections."""

from typing import Literal, Self

from pydantic import NonNegativeFloat, PositiveInt, model_validator

from fourfold.config.section import Section, Text, Texts


class GateRule(Section):
    metric: Text
    """The metric that is tested."""
    at_least: float | None = None
    """The lowest estimate that passes."""
    at_most: float | None = None
    """The highest estimate that passes."""
    no_worse_than: Literal["reference"] | None = None
    """Compare with the pinned reference run."""
    margin: NonNegativeFloat | None = None
    """How much worse than the reference still passes. Default: 5% of the reference's loss."""
    model: Text | None = None
    """The model that is tested. Default: the best."""
    slice: Texts = ()
    """An entry of `slices`. The rule then applies to each of its values."""

    @model_validator(mode="after")
    def _can_be_tested(self) -> Self:
        if self.at_least is None and self.at_most is None and self.no_worse_than is None:
            raise ValueError("give at_least, at_most or no_worse_than")
        if self.margin is not None and self.no_worse_than is None:
            raise ValueError("margin goes with no_worse_than: reference")
        if self.at_least is not None and self.at_most is not None and self.at_least > self.at_most:
            raise ValueError("at_least is above at_most, so nothing could pass")
        return self


class Retention(Section):
    runs: PositiveInt
    """How many of the latest runs to keep. The reference is always kept."""
