"""Our own expectations: what every table must meet before anything is measured on it."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import polars as pl

from fourfold.checks.batch import Expectation
from fourfold.data.table import Column, Table
from fourfold.records.table import Role

Batching = Literal["rows", "values", "whole", "header"]
"""What an expectation must see at once: any rows, all rows with one value, all rows, or none."""

_LARGEST = sys.float_info.max


@dataclass(frozen=True, kw_only=True, eq=False)
class Rule:
    """One expectation, the columns to give it, and what to say when it is not met."""

    code: str
    expectation: Expectation
    inputs: dict[str, pl.Expr]
    """By the name that the expectation uses."""
    columns: tuple[str, ...] = ()
    batching: Batching = "rows"
    fault: str
    advice: str
    pool: str | None = None
    """Names the row-by-row rules that differ only in their one column."""
    forecast: pl.Expr | None = None
    """Whether it will be met, for work that would like to begin before the suite has said so."""


@dataclass(frozen=True)
class _Required:
    """A role whose column must be filled. With a code for bad numbers, they must be finite too."""

    code: str
    advice: str
    least: float | None = None


_SCORE = _Required(
    "missing-score", "Score these rows, or set data.incomplete: skip to leave them out.", -_LARGEST
)
REQUIRED: dict[Role, _Required] = {
    "target": _Required(
        "missing-label",
        "Label these rows, or set data.incomplete: skip to leave them out.",
        -_LARGEST,
    ),
    "score": _SCORE,
    "prediction": _SCORE,
    "weight": _Required("bad-weight", "Give each row a weight of 0 or more.", 0),
    "cost": _Required("bad-cost", "Give each row a cost of 0 or more.", 0),
    "id": _Required("missing-id", "Give each row an id, or add missing-id to checks.allow."),
    "group": _Required(
        "missing-group",
        "Fill in the groups, or add missing-group to checks.allow to let such rows stand alone.",
    ),
    "time": _Required(
        "missing-time",
        "Fill in the times, or add missing-time to checks.allow to count such rows as earliest.",
    ),
}


def built_in_rules(table: Table) -> Iterator[Rule]:
    yield Rule(
        code="no-rows",
        expectation=Expectation("expect_table_row_count_to_be_between", {"min_value": 1}),
        inputs={},
        fault="there are no rows",
        advice="Every row lacks a label or a score." if table.skipped else "Check the data source.",
        forecast=pl.len() > 0,
    )
    for role, required in REQUIRED.items():
        for column in table.having(role):
            yield from _filled(table, column, required)
    for column in table.having("id"):
        yield Rule(
            code="duplicate-id",
            expectation=Expectation("expect_column_values_to_be_unique", {"column": column.key}),
            inputs={column.key: pl.col(column.key)},
            columns=(column.name,),
            batching="values",
            fault=f'column "{column.name}" holds an id that is not unique',
            advice="Remove the copies. If such rows belong together, make it the data.group.",
            forecast=pl.col(column.key).n_unique() == pl.len(),
        )
    for column in table.having("weight"):
        yield Rule(
            code="bad-weight",
            expectation=Expectation(
                "expect_column_max_to_be_between",
                {"column": column.key, "min_value": 0, "strict_min": True},
            ),
            inputs={column.key: pl.col(column.key)},
            columns=(column.name,),
            batching="whole",
            fault=f'column "{column.name}" has no weight above 0',
            advice=REQUIRED["weight"].advice,
            forecast=pl.col(column.key).max() > 0,
        )


def _filled(table: Table, column: Column, required: _Required) -> Iterator[Rule]:
    def rule(kind: str, fault: str, is_met: pl.Expr, **arguments: float) -> Rule:
        return Rule(
            code=required.code,
            expectation=Expectation(
                f"expect_column_values_to_{kind}", {"column": column.key, **arguments}
            ),
            inputs={column.key: values},
            columns=(column.name,),
            fault=f'column "{column.name}" {fault}',
            advice=required.advice,
            pool=f"{column.role} {fault}",
            forecast=is_met.all(),
        )

    is_target = column.role == "target"
    values = pl.col("label" if is_target else column.key)
    is_number = not table.classes if is_target else column.type == "number"
    fault = "is empty or not a number" if is_number else "is empty"
    yield rule("not_be_null", fault, values.is_not_null())
    if is_number and required.least is not None:
        # In float32 the bounds themselves would be infinite.
        values = values.cast(pl.Float64)
        fault = "is negative or infinite" if required.least == 0 else "is infinite"
        is_met = values.is_between(required.least, _LARGEST)
        yield rule("be_between", fault, is_met, min_value=required.least, max_value=_LARGEST)
