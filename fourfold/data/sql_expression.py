"""Users' SQL expressions over one row's columns. Polars parses them; nothing is executed."""

import polars as pl

from fourfold.data.table import Column, Table
from fourfold.faults import ConfigError


def columns_in(sql: str, table: Table, key: str) -> tuple[Column, ...]:
    """The columns that an expression reads. `key` is where the config holds it."""
    try:
        return tuple(table.column(name) for name in _parse(sql, key).meta.root_names())
    except ConfigError as error:
        raise ConfigError(f"{key}: {error}") from None


def evaluate(sql: str, table: Table, key: str) -> pl.Series:
    """The expression's value for every row of the table."""
    expression = _parse(sql, key)
    names = dict.fromkeys(expression.meta.root_names())
    inputs = [pl.col(table.column(name).key).alias(name) for name in names]
    try:
        return table.frame.select(inputs).select(expression.alias("value")).collect().to_series()
    except pl.exceptions.PolarsError as error:
        raise ConfigError(f"{key}: cannot compute {sql}: {str(error).splitlines()[0]}") from None


def _parse(sql: str, key: str) -> pl.Expr:
    try:
        expression = pl.sql_expr(sql)
    except pl.exceptions.PolarsError as error:
        raise ConfigError(f"{key}: {sql} is not a SQL expression: {error}") from None
    if not expression.meta.root_names():
        raise ConfigError(f"{key}: {sql} uses no column.")
    return expression
