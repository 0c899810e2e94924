"""The columns that a model reads, and the features that it derives from them."""

from dataclasses import dataclass

import polars as pl

from fourfold.config.models import ModelSpec
from fourfold.data.sql_expression import columns_in, evaluate
from fourfold.data.table import Column, Positions, Table
from fourfold.faults import DataError
from fourfold.records.table import ColumnType

Features = dict[str, pl.Series]
"""Values by feature name, in the order of the names."""

_DTYPES: dict[ColumnType, pl.DataType] = {
    "number": pl.Float64(),
    "category": pl.String(),
    "text": pl.String(),
    "time": pl.Datetime("us"),
}


@dataclass(frozen=True)
class Derived:
    name: str
    sql: str
    sources: tuple[str, ...]


@dataclass(frozen=True)
class Inputs:
    columns: tuple[Column, ...]
    """Every column that is read, by name."""
    plain: tuple[str, ...]
    """Those that are features as they stand; the others only feed derived features."""
    derived: tuple[Derived, ...]

    @classmethod
    def of(cls, spec: ModelSpec, table: Table) -> "Inputs":
        if spec.kind in ("dummy", "supplied"):
            return cls((), (), ())
        plain = {*table.having("feature"), *map(table.column, spec.add)}
        plain -= set(map(table.column, spec.drop))
        columns, derived = set(plain), []
        for name, sql in sorted(spec.derive.items()):
            sources = set(columns_in(sql, table, f"derive.{name}"))
            columns |= sources
            derived.append(Derived(name, sql, tuple(sorted(c.name for c in sources))))
        by_name = sorted(columns, key=lambda column: column.name)
        return cls(tuple(by_name), tuple(c.name for c in by_name if c in plain), tuple(derived))

    def __len__(self) -> int:
        return len(self.plain) + len(self.derived)

    def read(self, table: Table, rows: Positions | None) -> pl.DataFrame:
        """The columns under their keys, typed as in training whatever this table made of them."""
        here = {column.name: column for column in table.columns}
        if absent := [f'"{c.name}"' for c in self.columns if c.name not in here]:
            raise DataError(
                f"{table.parts[0]} lacks {', '.join(absent)}, which the model was trained on."
            )
        keys = [_source_key(column, here[column.name]) for column in self.columns]
        frame = table.read(keys, rows) if keys else pl.DataFrame()
        return pl.DataFrame(
            [_as_trained(*pair, table) for pair in zip(self.columns, frame, strict=True)]
        )

    def features(self, frame: pl.DataFrame, of: Column | None = None) -> Features:
        """The features of rows that `read` gave: all, or those that depend on one column."""
        plain = set(self.plain)
        columns = self.columns if of is None else (of,)
        found = {c.name: frame.get_column(c.key) for c in columns if c.name in plain}
        for feature in self.derived:
            if of is None or of.name in feature.sources:
                table = Table(frame.lazy(), self.columns, "regression", (), frame.height)
                found[feature.name] = _typed(evaluate(feature.sql, table, f"derive.{feature.name}"))
        return dict(sorted(found.items()))


def _source_key(trained: Column, here: Column) -> str:
    """Categories such as 007 may look like numbers in a table that lacks the others."""
    is_retyped = _DTYPES[trained.type] == pl.String != _DTYPES[here.type]
    return here.written_key if is_retyped else here.key


def _as_trained(column: Column, values: pl.Series, table: Table) -> pl.Series:
    dtype = _DTYPES[column.type]
    is_alike = values.dtype.is_numeric() if column.type == "number" else values.dtype == pl.Datetime
    if dtype != pl.String and not is_alike and values.count():
        raise DataError(
            f'{table.parts[0]}: column "{column.name}" was a {column.type} in training and is not'
            " one now. Correct the column, or train again."
        )
    return values.cast(dtype).alias(column.key)


def _typed(values: pl.Series) -> pl.Series:
    if values.dtype == pl.Duration:
        values = values.dt.total_seconds()
    if values.dtype in (pl.Date, pl.Datetime):
        return values.cast(_DTYPES["time"])
    return values if values.dtype == pl.String else values.cast(pl.Float64)
