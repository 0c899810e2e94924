"""Turns pydantic's findings into messages with the line, the key and the nearest right key."""

from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from fourfold.config.root import Config
from fourfold.config.yaml_text import Document, Location
from fourfold.faults import suggestion

MOST_SHOWN = 10


def describe(error: ValidationError, document: Document) -> str:
    found = [(_location(problem, document.value), problem) for problem in error.errors()]
    # Each branch of a union reports apart; the one that got furthest is the one that was meant.
    chosen: dict[Location, ErrorDetails] = {}
    for location, problem in sorted(found, key=lambda one: one[1]["type"].endswith("_type")):
        if not any(location == other[: len(location)] != other for other, _ in found):
            chosen.setdefault(location, problem)
    misspelt = {at[:-1] for at, problem in chosen.items() if problem["type"] == "extra_forbidden"}
    return "\n".join(
        f"{document.place(location)}: {_sentence(location, problem)}"
        for location, problem in list(chosen.items())[:MOST_SHOWN]
        if not (problem["type"] == "missing" and location[:-1] in misspelt)
    )


def _location(problem: ErrorDetails, value: Any) -> Location:
    """The keys that lead to the problem, without pydantic's names for branches of a union."""
    location: list[str | int] = []
    for step in problem["loc"]:
        if step in (range(len(value)) if isinstance(value, list) else _keys(value)):
            location.append(step)
            value = value[step]
    return (*location, problem["loc"][-1]) if problem["type"] == "missing" else tuple(location)


def _keys(value: object) -> list[str]:
    return list(value) if isinstance(value, dict) else []


def _sentence(location: Location, problem: ErrorDetails) -> str:
    key = ".".join(map(str, location))
    match problem["type"]:
        case "extra_forbidden":
            return f'unknown key "{key}". {suggestion(str(location[-1]), _known(location[:-1]))}'
        case "missing":
            return f"{key} is required."
        case "value_error":
            reason = str(problem["ctx"]["error"]).rstrip(".")
            return f"{key}: {reason}".removeprefix(": ") + ("" if reason.endswith("?") else ".")
        case "model_type" | "dict_type":
            wanted = "should hold keys and values"
        case "tuple_type":
            wanted = "should be a list"
        case _:
            wanted = problem["msg"].removeprefix("Input ").split(", unable to")[0]
    return f"{key} {wanted}, not {str(problem['input'])[:60]!r}."


def _known(location: Location) -> list[str]:
    """The keys of the section at this location."""
    section: type[BaseModel] = Config
    steps = iter(location)
    for step in steps:
        annotation = section.model_fields[str(step)].annotation
        if getattr(annotation, "__origin__", None) in (dict, tuple):
            next(steps, None)
        section = _sections(annotation)[0]
    return [field.alias or name for name, field in section.model_fields.items()]


def _sections(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [section for part in get_args(annotation) for section in _sections(part)]
