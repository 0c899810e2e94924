"""One entry of the `hypotheses` section."""

from pydantic import JsonValue, NonNegativeFloat, field_validator

from fourfold.config.models import ModelSpec
from fourfold.config.section import Section, Text
from fourfold.faults import suggestion

MAPPINGS = ("params", "derive")
"""Keys of a model whose entries a change may name one by one, as in `params.max_depth`."""
_FIXED = ("data", "split", "task", "target", "positive", "weight", "group", "time", "rows")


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

    @field_validator("change")
    @classmethod
    def _changes_a_model(cls, change: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if not change:
            raise ValueError("name the one thing to change, as in {threshold: 0.3}")
        known = [field.alias or name for name, field in ModelSpec.model_fields.items()]
        for key, value in change.items():
            head, _, entry = key.partition(".")
            if head in _FIXED:
                raise ValueError(
                    f"{key} cannot change: both sides must have the same target, split and rows. "
                    "To leave a column out, write {drop: [COLUMN]}"
                )
            if key not in known and not (head in MAPPINGS and entry):
                hint = suggestion(key, known).rstrip(".")
                raise ValueError(
                    f'a model has no key "{key}" (write a parameter as params.NAME). {hint}'
                )
            if key in MAPPINGS and not isinstance(value, dict):
                raise ValueError(f"{key} should hold keys and values")
        return change
