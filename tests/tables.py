"""Small typed tables for tests that are not about reading files."""

import numpy as np
import polars as pl

from fourfold.data.sides import Split
from fourfold.data.table import Column, Table


def make_table(data, target="label", task="binary", roles=None, text=()):
    """A table from a dict of columns. Classes are sorted, so the last of two is positive."""
    source = pl.DataFrame(data)
    roles = {target: "target", **(roles or {})}
    row = pl.int_range(1, source.height + 1, eager=True)
    frame, columns = {"row": row, "part": row * 0, "line": row + 1}, []
    for named in source:
        name, series = named.name, named.alias("values")
        role = roles.get(name, "feature")
        is_class = role in ("target", "prediction") and task != "regression"
        if series.dtype.is_numeric() and not is_class:
            kind, typed = "number", series.cast(pl.Float64).fill_nan(None)
        elif series.dtype.is_temporal():
            kind, typed = "time", series.cast(pl.Datetime("us"))
        else:
            kind, typed = "text" if name in text else "category", series.cast(pl.String)
        columns.append(column := Column(name, kind, role))
        frame |= {column.key: typed, column.written_key: series.cast(pl.String)}
    label, classes = frame[f"input.{target}"], ()
    if task != "regression":
        classes = tuple(label.drop_nulls().unique().sort())
        label = label.cast(pl.Enum(classes)).to_physical().cast(pl.Int32)
    lazy = pl.DataFrame(frame | {"label": label}).lazy()
    return Table(lazy, tuple(columns), task, classes, source.height)


def holdout(table):
    """Of every five rows, three train, one validates and one tests."""
    order = np.arange(table.rows)
    return Split("holdout", np.array([0, 0, 0, 1, 2], dtype=np.int8)[order % 5], order=order)
