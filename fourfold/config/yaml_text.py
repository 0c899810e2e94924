"""YAML as configs need it: `yes`, `007` and `2013-11-01` stay text, and each key has a line."""

import re
from dataclasses import dataclass, field
from typing import Any

import yaml

from fourfold.faults import ConfigError

MAX_VALUES = 200_000
"""After aliases are expanded; a few nested ones can otherwise stand for billions."""
MAX_DEPTH = 50
Location = tuple[str | int, ...]

_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,17})")
_FRACTION = re.compile(r"-?((0|[1-9][0-9]*)\.[0-9]*|\.[0-9]+|[1-9][0-9]*(?=e))(e[-+]?[0-9]+)?")


@dataclass
class Document:
    source: str
    value: Any = None
    lines: dict[Location, int] = field(default_factory=dict)
    overridden: set[Location] = field(default_factory=set)
    size: int = 0

    def place(self, location: Location) -> str:
        """The file and the line of a key, or of the nearest key above it that was written."""
        if any(location[: len(key)] == key for key in self.overridden):
            return "the command line"
        while location and location not in self.lines:
            location = location[:-1]
        return f"{self.source}, line {self.lines[location]}" if location else self.source


def parse(text: str | bytes, source: str) -> Document:
    document = Document(source)
    try:
        node = yaml.compose(text, Loader=yaml.CSafeLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        advice = "Use no tabs or no-break spaces, and quote a value that holds : # * or %."
        raise ConfigError(f"{source}{line}: not valid YAML: {error.problem}. {advice}") from None
    except yaml.YAMLError:
        raise ConfigError(f"{source} is not text in UTF-8. Save it with that encoding.") from None
    document.value = None if node is None else _build(node, (), document)
    return document


def _build(node: yaml.Node, location: Location, document: Document) -> Any:
    document.size += 1
    if document.size > MAX_VALUES or len(location) > MAX_DEPTH:
        raise ConfigError(
            f"{document.source} has over {MAX_VALUES:,} values or {MAX_DEPTH} levels "
            "once its aliases are expanded."
        )
    if isinstance(node, yaml.ScalarNode):
        return node.value if node.style else plain_value(node.value)
    if isinstance(node, yaml.MappingNode):
        return _mapping(node, location, document)
    for index, item in enumerate(node.value):
        document.lines[*location, index] = item.start_mark.line + 1
    return [_build(item, (*location, index), document) for index, item in enumerate(node.value)]


def _mapping(node: yaml.MappingNode, location: Location, document: Document) -> dict[str, Any]:
    own: dict[str, Any] = {}
    merged: dict[str, Any] = {}
    for key, value in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise ConfigError(f"{document.source}, line {line}: a key must be a name.")
        if key.value in own:
            raise ConfigError(f'{document.source}, line {line}: "{key.value}" is given twice.')
        if key.tag == "tag:yaml.org,2002:merge":
            for parent in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                if not isinstance(inherited := _build(parent, (*location, "<<"), document), dict):
                    raise ConfigError(f"{document.source}, line {line}: << takes a mapping.")
                merged = inherited | merged
        else:
            document.lines[*location, key.value] = line
            own[key.value] = _build(value, (*location, key.value), document)
    return merged | own


def plain_value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _WHOLE.fullmatch(text):
        return int(text)
    return float(text) if _FRACTION.fullmatch(text.lower()) else text


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _represent_text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    needs_quotes = plain_value(text) != text or not text.isprintable()
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, '"' if needs_quotes else None)


_Dumper.add_representer(str, _represent_text)


def to_yaml(value: object) -> str:
    """Text that `parse` reads back as the same value."""
    return yaml.dump(
        value,
        Dumper=_Dumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=96,
    )
