"""One entry of the `hypotheses` section."""

from pydantic import JsonValue, NonNegativeFloat

from fourfold.config.section import Section, Text


class Hypothesis(Section):
    statement: Text = ""
    """What you expect, in a sentence."""
    model: Text | None = None
    """The model to change. Default: the baseline."""
    change: dict[str, JsonValue]
    """Exactly one key of the model, with its new value."""
    metric: str | None = None
    """The metric that should improve. Default: the deciding metric."""
    guard: dict[str, NonNegativeFloat] = {}
    """Metrics that may worsen by at most this much."""
    margin: NonNegativeFloat | None = None
    """The least gain that matters. Default: 1% of the baseline's loss."""
