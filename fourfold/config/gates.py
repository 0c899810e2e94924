"""The `gates` and `retention` sections."""

from typing import Literal

from pydantic import PositiveInt

from fourfold.config.section import Section


class GateRule(Section):
    metric: str
    """The metric that is tested."""
    at_least: float | None = None
    """The lowest estimate that passes."""
    at_most: float | None = None
    """The highest estimate that passes."""
    no_worse_than: Literal["reference"] | None = None
    """Compare with the pinned reference run."""


class Retention(Section):
    runs: PositiveInt
    """How many of the latest runs to keep. The reference is always kept."""
