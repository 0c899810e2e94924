"""What every section of the config has in common."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict


def _as_text(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]
"""A name or a label. `2020` and `true` are text here, whatever YAML makes of them."""
Texts = Annotated[tuple[Text, ...], BeforeValidator(_as_list)]
"""A list of names; one name needs no brackets."""


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        serialize_by_alias=True,
        validate_by_name=True,
        defer_build=True,
    )
