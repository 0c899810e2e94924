"""Applies a change to a model, and holds it to exactly one factor."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from fourfold.config.hypotheses import MAPPINGS
from fourfold.config.models import ModelSpec
from fourfold.config.root import Config
from fourfold.data.table import Table
from fourfold.faults import ConfigError
from fourfold.models.inputs import Inputs
from fourfold.phrases import enumerated
from fourfold.records.experiments import Change
from fourfold.resolve import resolve_model

_OF_A_KIND = ("kind", "class", "score", "prediction")
"""What a new kind may need in order to exist, and so is part of that one factor."""
_OF_ANY_KIND = ("seed", "threshold")
_OF_ANY_LEARNER = ("drop", "add", "derive", "class_weight", "calibration", "train_share")
_OPPOSITE = {"drop": "add", "add": "drop"}


@dataclass(frozen=True, kw_only=True)
class Step:
    change: Change
    factor: str
    description: str
    spec: ModelSpec
    """The changed model, resolved."""


def take_step(key: str, base: ModelSpec, change: Change, config: Config, table: Table) -> Step:
    """`base` and `config` are resolved; `key` is where the config holds the change."""
    spec, factors = base, {}
    for factor, value in _entries(change, base):
        before, spec = spec, _changed(key, spec, factor, value, table)
        if _essence(spec, table) != _essence(before, table):
            factors[factor] = _describe(factor, value, before, spec)
    if len(factors) > 1:
        raise ConfigError(
            f"{key} changes {len(factors)} factors, {enumerated(factors, len(factors))}, so a "
            "result could not be put down to one. Make each a hypothesis of its own."
        )
    try:
        spec = _resolved(key, spec, base, config, table, "threshold" in change)
    except ConfigError as error:
        raise ConfigError(str(error) if key in str(error) else f"{key}: {error}") from None
    if not factors or _essence(spec, table) == _essence(base, table):
        raise ConfigError(
            f"{key} changes nothing: the model already has {_plain(change)}. "
            "Give another value, or name another model."
        )
    ((factor, description),) = factors.items()
    return Step(change=change, factor=factor, description=description, spec=spec)


def retrains(base: ModelSpec, spec: ModelSpec) -> bool:
    return base.model_copy(update={"threshold": spec.threshold}) != spec


def fingerprint(base: ModelSpec, spec: ModelSpec) -> str:
    """Names a change to a model. Ledgers keep it, so it must not vary between releases."""
    ignored = {"threshold"} if base.threshold == spec.threshold else set()
    sides = [
        s.model_dump(mode="json", exclude_defaults=True, exclude=ignored) for s in (base, spec)
    ]
    for side in sides:
        side |= {key: sorted(side[key]) for key in _OPPOSITE if key in side}
    return hashlib.sha256(json.dumps(sides, sort_keys=True).encode()).hexdigest()[:16]


def _entries(change: Change, base: ModelSpec) -> Iterator[tuple[str, Any]]:
    """Each factor that the change mentions, with its value. A new kind comes first."""
    rest = dict(change)
    for factor, now in (("kind", base.kind), ("class", base.estimator)):
        if rest.get(factor, now) != now:
            yield factor, {key: rest.pop(key) for key in _OF_A_KIND if key in rest}
    for key, value in rest.items():
        if key == "params":
            yield from ((f"params.{name}", entry) for name, entry in value.items())
        elif key.startswith("derive."):
            yield "derive", {key.removeprefix("derive."): value}
        elif key not in ("kind", "class"):
            yield key, value


def _changed(key: str, spec: ModelSpec, factor: str, value: Any, table: Table) -> ModelSpec:
    values = spec.model_dump(mode="json", exclude_defaults=True)
    head, _, entry = factor.partition(".")
    if factor in ("kind", "class"):
        kind = value.get("kind", spec.kind)
        kept = _OF_ANY_KIND + (() if kind in ("dummy", "supplied") else _OF_ANY_LEARNER)
        values = {name: values[name] for name in kept if name in values} | {"kind": kind} | value
    elif factor == "derive":
        values[factor] = {
            name: sql for name, sql in (spec.derive | value).items() if sql is not None
        }
    elif head in MAPPINGS:
        values[head] = values.get(head, {}) | {entry: value}
    elif factor in _OPPOSITE:
        values |= _with_columns(f"{key}.{factor}", spec, factor, value, table)
    else:
        values[factor] = value
    try:
        return ModelSpec.model_validate(values)
    except ValidationError as error:
        problem = max(error.errors(), key=lambda one: len(one["loc"]))
        reason = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise ConfigError(f"{key}: {factor} cannot be {_plain(value)}: {reason}.") from None


def _with_columns(
    key: str, spec: ModelSpec, factor: str, value: Any, table: Table
) -> dict[str, list[str]]:
    """These columns go on top of what the model already drops or adds; none undoes all that."""
    if value in (None, []):
        return {factor: []}
    try:
        named = [
            table.column(str(name)) for name in (value if isinstance(value, list) else [value])
        ]
    except ConfigError as error:
        raise ConfigError(f"{key}: {error}") from None
    needed = [column.name for column in named if (column.role == "feature") == (factor == "drop")]
    undone = {column.name for column in named}
    other = _OPPOSITE[factor]
    return {
        factor: list(dict.fromkeys([*getattr(spec, factor), *needed])),
        other: [name for name in getattr(spec, other) if name not in undone],
    }


def _essence(spec: ModelSpec, table: Table) -> object:
    """Equal for two ways of writing the same model."""
    columns = Inputs.of(spec.model_copy(update={"derive": {}}), table).plain
    return spec.model_dump(exclude=set(_OPPOSITE)), columns


def _resolved(
    key: str, spec: ModelSpec, base: ModelSpec, config: Config, table: Table, has_threshold: bool
) -> ModelSpec:
    """A threshold that was only a default gives way to the default of the changed model.

    Decision scores divide at 0 and probabilities at 0.5, so neither may inherit the other's.
    Supplied predictions take none.
    """
    unset = {"threshold": None}
    if spec.prediction is not None and not has_threshold:
        spec = spec.model_copy(update=unset)
    elif base.threshold is not None and not has_threshold:
        bare = config.model_copy(update=unset)
        default = resolve_model(key, base.model_copy(update=unset), bare, table).threshold
        if default == base.threshold:
            spec, config = spec.model_copy(update=unset), bare
    return resolve_model(key, spec, config, table)


def _describe(factor: str, value: Any, before: ModelSpec, after: ModelSpec) -> str:
    if factor in ("kind", "class"):
        return f"{factor} {before.estimator or before.kind} → {after.estimator or after.kind}"
    if factor in (*_OPPOSITE, "derive"):
        return f"{factor} {_plain(value) if value else 'nothing'}"
    if factor.startswith("params."):
        old = before.params.get(factor.removeprefix("params."), "default")
    else:
        old = before.model_dump(mode="json", exclude_none=True).get(factor)
    return f"{factor} {_plain(old)} → {_plain(value)}"


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_plain(entry)}" for key, entry in value.items()) + "}"
    if isinstance(value, list):
        return ", ".join(map(_plain, value))
    return "none" if value is None else str(value)
