"""The user's own expectations, from a suite file or from the config."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from pydantic import JsonValue

from fourfold.checks.batch import Expectation
from fourfold.checks.rules import Batching, Rule
from fourfold.config.checks import ChecksConfig
from fourfold.data.table import Column, Table
from fourfold.data.times import parse_time
from fourfold.faults import ConfigError

Arguments = dict[str, JsonValue]

_COLUMN_ARGUMENTS = ("column", "column_A", "column_B", "column_list")
_VALUE_ARGUMENTS = ("value_set", "min_value", "max_value", "value_pairs_set")
# They shape what is reported, or name the batch of some other project.
_IGNORED_ARGUMENTS = ("type", "id", "meta", "batch_id", "result_format", "catch_exceptions")

_ON_HEADER = re.compile(r"expect_table_column|expect_column_to_exist")
_ON_TEXT = re.compile(r"regex|like_pattern|lengths|strftime|parseable|json")
_ROW_BY_ROW = re.compile(
    r"expect_column_(values?_(lengths_)?to_(not_)?(be_between|be_in_set|be_null|match|equal)|pair)"
)


def own_rules(table: Table, config: ChecksConfig) -> Iterator[Rule]:
    if config.suite is not None:
        for number, entry in enumerate(_suite_entries(Path(config.suite)), 1):
            yield _rule(table, entry, f"{Path(config.suite).name}, expectation {number}")
    for number, entry in enumerate(config.expect, 1):
        yield _rule(table, entry, f"checks.expect, expectation {number}")


def _suite_entries(path: Path) -> list[Arguments]:
    try:
        suite = json.loads(path.read_bytes())
    except OSError as error:
        raise ConfigError(f"checks.suite: cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise ConfigError(f"checks.suite: {path} is not JSON: {error}.") from error
    entries = suite.get("expectations") if isinstance(suite, dict) else None
    if not (entries and isinstance(entries, list) and all(isinstance(e, dict) for e in entries)):
        raise ConfigError(
            f'checks.suite: {path} has no list of "expectations". '
            "Export the suite with json.dump(suite.to_json_dict(), file)."
        )
    return entries


def _rule(table: Table, entry: Arguments, origin: str) -> Rule:
    kind = entry.get("type", entry.get("expectation_type"))
    if not isinstance(kind, str):
        raise ConfigError(f"{origin} needs a type, such as expect_column_values_to_not_be_null.")
    if isinstance(nested := entry.get("kwargs"), dict):
        entry = nested | {key: entry[key] for key in ("severity",) if entry.get(key)}
    arguments = {key: value for key, value in entry.items() if key not in _IGNORED_ARGUMENTS}
    batching = _batching(kind, arguments)
    if batching == "header":
        named, inputs = {}, {column.name: pl.col(column.key) for column in table.columns}
    else:
        arguments |= {key: _names(arguments[key]) for key in _COLUMN_ARGUMENTS if key in arguments}
        named = _named_columns(table, arguments, origin)
        inputs = {c.name: _typed(table, c, {}) for c in _condition_columns(table, arguments)} | {
            name: _text(column) if _ON_TEXT.search(kind) else _typed(table, column, arguments)
            for name, column in named.items()
        }
    types = table.frame.select(
        values.alias(name) for name, values in inputs.items()
    ).collect_schema()
    with _at(origin):
        compared = _compared(arguments, next((types[name] for name in named), None))
    shown = ", ".join(f"{key}={value}" for key, value in arguments.items() if key != "severity")
    return Rule(
        code="expectation",
        expectation=Expectation(kind, {**arguments, **compared}, origin),
        inputs=inputs,
        columns=tuple(column.name for column in named.values()),
        batching=batching,
        fault=f"{kind}({shown}) is not met",
        advice=f"Mend the data, or change {origin}.",
    )


def _compared(arguments: Arguments, dtype: pl.DataType | None) -> dict[str, object]:
    """The values that a column is compared with, in the column's own type."""

    def as_time(value: JsonValue) -> object:
        if isinstance(value, list):
            return [as_time(item) for item in value]
        return parse_time(value) if isinstance(value, str) else value

    if dtype == pl.Datetime:
        return {key: as_time(arguments[key]) for key in _VALUE_ARGUMENTS if key in arguments}
    if dtype == pl.String and isinstance(members := arguments.get("value_set"), list):
        # Among words, 404 would otherwise never equal the cell "404".
        return {"value_set": [str(item) if isinstance(item, int) else item for item in members]}
    return {}


@contextmanager
def _at(origin: str) -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise ConfigError(f"{origin}: {error}") from error


def _batching(kind: str, arguments: Arguments) -> Batching:
    if _ON_HEADER.match(kind):
        return "header"
    # A share of the rows, or a condition such as `x > x.mean()`, needs all of them at once.
    needs_all = arguments.get("mostly", 1) != 1 or arguments.get("row_condition")
    return "rows" if _ROW_BY_ROW.match(kind) and not needs_all else "whole"


def _names(value: JsonValue) -> JsonValue:
    return [str(name) for name in value] if isinstance(value, list) else str(value)


def _named_columns(table: Table, arguments: Arguments, origin: str) -> dict[str, Column]:
    names = _leaves([arguments.get(key) for key in _COLUMN_ARGUMENTS])
    with _at(origin):
        return {str(name): table.column(str(name)) for name in names}


def _condition_columns(table: Table, arguments: Arguments) -> list[Column]:
    words = [str(leaf) for leaf in _leaves(arguments.get("row_condition"))]
    return [column for column in table.columns if any(column.name in word for word in words)]


def _leaves(value: JsonValue) -> list[JsonValue]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [leaf for item in value for leaf in _leaves(item)]
    return [] if value is None else [value]


def _text(column: Column) -> pl.Expr:
    written = pl.col(column.written_key).cast(pl.String).str.strip_chars()
    return pl.when(pl.col(column.key).is_not_null()).then(written)


def _typed(table: Table, column: Column, arguments: Arguments) -> pl.Expr:
    """A column as pandas would have read it, which is what a suite was written against.

    We hold the labels 0 and 1 as text, and whole numbers as floats.
    """
    values = pl.col(column.key)
    compared = _leaves([arguments.get(key) for key in _VALUE_ARGUMENTS])
    if column.type == "time":
        return values
    if compared and all(isinstance(value, str) for value in compared):
        return values if column.type != "number" or "value_set" not in arguments else _text(column)
    if column.type != "number":
        truth = values.str.to_lowercase().replace_strict(
            {"true": True, "false": False}, default=None
        )
        number = values.cast(pl.Float64, strict=False)
        if _holds(table, values.is_null() | truth.is_not_null()):
            return truth
        if not _holds(table, values.is_null() | number.is_not_null()):
            return values
        values = number
    is_whole = (values == values.round()) & (values.abs() < 2**53)
    return values.cast(pl.Int64) if _holds(table, is_whole) else values


def _holds(table: Table, condition: pl.Expr) -> bool:
    return bool(table.frame.select(condition.all()).collect().item())
