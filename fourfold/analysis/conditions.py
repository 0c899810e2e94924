"""The conditions of a slice, in words and in SQL. The SQL is also what picks the rows."""

import calendar
from collections.abc import Iterable

import polars as pl

from fourfold.data.table import Column
from fourfold.records.diagnosis import Condition, Part

_PARTS: dict[Part, tuple[str, str]] = {
    "value": ("{}", "{}"),
    "date": ("{}", "CAST({} AS DATE)"),
    "month": ("month of {}", "EXTRACT(month FROM {})"),
    "weekday": ("weekday of {}", "EXTRACT(isodow FROM {})"),
    "hour": ("hour of {}", "EXTRACT(hour FROM {})"),
    "length": ("length of {}", "LENGTH({})"),
    "word": ("{}", "{}"),
}
"""How each part of a column is called in a rule, and how SQL gets it."""


def rule(conditions: Iterable[Condition]) -> str:
    """Such as `origin = "JFK" and 6 <= hour < 9`."""
    return " and ".join(map(_in_words, conditions))


def sql(conditions: Iterable[Condition]) -> str:
    return " AND ".join(_in_sql(condition, condition.column) for condition in conditions)


def holds(conditions: Iterable[Condition]) -> pl.Expr:
    """Which rows meet the conditions, in a frame that has the columns' keys."""
    tests = [pl.sql_expr(_in_sql(one, _key(one.column))) for one in conditions]
    return pl.all_horizontal(tests).fill_null(False)


def part_of(column: Column, part: Part) -> pl.Expr:
    return pl.sql_expr(_subject(column.key, part))


def _key(name: str) -> str:
    return Column(name, "category", "feature").key


def _in_words(condition: Condition) -> str:
    subject = _PARTS[condition.part][0].format(condition.column)
    if condition.missing:
        return f"{subject} is missing"
    if condition.part == "word":
        return f'{subject} contains "{condition.equals}"'

    def shown(value: str | float) -> str:
        if isinstance(value, str):
            return value if condition.part == "date" else f'"{value}"'
        return calendar.day_name[int(value) - 1] if condition.part == "weekday" else _number(value)

    if condition.equals is not None:
        return f"{subject} = {shown(condition.equals)}"
    if condition.below is None:
        return f"{subject} >= {shown(condition.at_least or 0)}"
    start = "" if condition.at_least is None else f"{shown(condition.at_least)} <= "
    return f"{start}{subject} < {shown(condition.below)}"


def _in_sql(condition: Condition, name: str) -> str:
    subject = _subject(name, condition.part)
    if condition.missing:
        return f"{subject} IS NULL"
    if condition.part == "word":
        return rf"{subject} ~* '\b{condition.equals}\b'"
    tests = {"=": condition.equals, ">=": condition.at_least, "<": condition.below}
    kind = "DATE " if condition.part == "date" else ""
    return " AND ".join(
        f"{subject} {sign} {kind}{_literal(value)}"
        for sign, value in tests.items()
        if value is not None
    )


def _subject(name: str, part: Part) -> str:
    return _PARTS[part][1].format('"' + name.replace('"', '""') + '"')


def _literal(value: str | float) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else _number(value)


def _number(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0")
