"""What every section of the config has in common."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict


def _as_text(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value) if isinstance(value, int | float) else value


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str | int | float) else value


def _fit_for_a_path(name: str) -> str:
    odd = any(not character.isprintable() or character in '/\\:*?"<>|' for character in name)
    if odd or name.startswith(".") or not 0 < len(name.encode()) <= 200:
        raise ValueError(
            "a name becomes a file name, so it takes 1 to 200 bytes, no leading dot "
            'and none of / \\ : * ? " < > |'
        )
    return name


Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | float | bool)]
"""A name or a label. `2020` and `true` are text here, whatever YAML makes of them."""
Texts = Annotated[
    tuple[Text, ...], BeforeValidator(_as_list, json_schema_input_type=list[Text] | Text)
]
"""A list of names; one name needs no brackets."""
Name = Annotated[Text, AfterValidator(_fit_for_a_path)]
"""The name of a config, a model or a hypothesis."""


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
        validate_by_name=True,
        defer_build=True,
    )
