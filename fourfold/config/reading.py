"""Reads a config from a file, from settings given on the command line, or from both."""

import copy
import csv
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from fourfold.config.problems import describe
from fourfold.config.root import DEFAULT_MODELS, Config
from fourfold.config.yaml_text import Document, parse, plain_value, to_yaml
from fourfold.faults import ConfigError

MAX_BYTES = 1_000_000
PATH_KEYS = ("data.path", "checks.suite")
Settings = Mapping[str, Any]
"""Values by dotted key, such as `split.seed`. They win over the file."""


def read_config(path: Path | None, settings: Settings | None = None) -> Config:
    """The config, validated and with absolute paths. Without a file, the settings are all of it."""
    document = Document("the command line", {}) if path is None else _read_file(path)
    folder = Path.cwd() if path is None else path.absolute().parent
    for key, value in (settings or {}).items():
        _apply(document, key, copy.deepcopy(value))
    _drop_empty_sections(document.value)
    for key in PATH_KEYS:
        section, name = key.split(".")
        values = document.value.get(section)
        if isinstance(values, dict) and isinstance(values.get(name), str | int):
            values[name] = _absolute(str(values[name]), folder)
    try:
        config = Config.model_validate(document.value, context={"folder": folder})
    except ValidationError as error:
        raise ConfigError(describe(error, document)) from None
    stem = (path or Path(config.data.path or "")).stem
    name = "".join(c for c in stem if c.isprintable() and c not in '\\:*?"<>|').strip(". ")
    return config.model_copy(update={"name": config.name or name or "run"})


def table_settings(
    source: str | Path,
    target: str | None = None,
    positive: object = None,
    score: str | Mapping[str, str] | None = None,
    prediction: str | None = None,
) -> tuple[Path | None, dict[str, Any]]:
    """The config file and the settings behind the short way to name a table.

    With a target, `source` is data unless it is YAML. Supplied columns replace the models.
    """
    is_data = target is not None and Path(source).suffix.lower() not in (".yaml", ".yml")
    supplied = {"kind": "supplied", "score": score, "prediction": prediction}
    settings = {
        "data.path": _absolute(str(source), Path.cwd()) if is_data else None,
        "data.target": target,
        "data.positive": positive,
        "models": {"supplied": supplied} if score or prediction else None,
    }
    given = {key: value for key, value in settings.items() if value is not None}
    return None if is_data else Path(source), given


def parse_settings(pairs: Iterable[str]) -> dict[str, Any]:
    """Settings from `KEY=VALUE` texts. A value is YAML; a path starts in the current folder."""
    settings = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not (key := key.strip()) or not equals:
            raise ConfigError(f'--set takes KEY=VALUE, such as split.seed=1, not "{pair}".')
        settings[key] = _absolute(text, Path.cwd()) if key in PATH_KEYS else _setting(key, text)
    return settings


def _setting(key: str, text: str) -> Any:
    # A bare value is taken as typed, so that `,` and `%d/%m/%Y` need no quotes of their own.
    if text.startswith(("[", "{", "'", '"')) and len(text) > 1:
        return parse(text, f"--set {key}").value
    return plain_value(text)


def config_yaml(config: Config) -> str:
    """A config as a file that reads back as the same config."""
    written = config.model_dump(mode="json", exclude_defaults=True)
    written["models"] = {
        name: spec.model_dump(
            mode="json",
            exclude_defaults=True,
            exclude={"threshold"} if spec.threshold == config.threshold else None,
        )
        for name, spec in config.models.items()
    }
    return to_yaml({key: written[key] for key in Config.model_fields if key in written})


def _read_file(path: Path) -> Document:
    advice = "To evaluate a data file, add --target COLUMN."
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read the config {path}: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise ConfigError(f"{path} is over {MAX_BYTES:,} bytes, the limit for a config. {advice}")
    try:
        document = parse(content, path.name)
    except ConfigError as error:
        is_yaml = path.suffix.lower() in (".yaml", ".yml")
        raise (error if is_yaml else ConfigError(f"{error}\n{advice}")) from None
    if not isinstance(document.value, dict):
        raise ConfigError(f"{path} is not a config: it needs data.path and data.target. {advice}")
    return document


def _apply(document: Document, key: str, value: Any) -> None:
    *parents, last = next(csv.reader([key], delimiter="."))
    node = document.value
    if parents[:1] == ["models"] and not node.get("models"):
        node["models"] = {name: {"kind": spec.kind} for name, spec in DEFAULT_MODELS.items()}
    for step in parents:
        if isinstance(node.get(step), list):
            raise ConfigError(f"--set {key}: {step} is a list. Set it as a whole.")
        if not isinstance(node.get(step), dict):
            node[step] = {}
        node = node[step]
    node[last] = value
    document.overridden.add((*parents, last))


def _drop_empty_sections(values: dict[str, Any]) -> None:
    """A key whose entries are all commented out reads as null, and means its default."""
    for key in [key for key, value in values.items() if value is None]:
        if key in Config.model_fields:
            del values[key]


def _absolute(path: str, folder: Path) -> str:
    return path if "://" in path else str(folder / Path(path).expanduser())
