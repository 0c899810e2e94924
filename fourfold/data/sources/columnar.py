"""Parquet files and the like, whose columns come with types."""

import polars as pl

from fourfold.data.cells import Cells, written_key
from fourfold.data.sources.header import unique_names
from fourfold.faults import DataError

NESTED = (pl.List, pl.Array, pl.Struct, pl.Binary)


def read_parquet(location: str, file: str, storage: dict[str, str] | None = None) -> Cells:
    scan = pl.scan_parquet(
        location,
        glob=False,
        hive_partitioning=False,
        storage_options=storage,
        credential_provider=None,
    )
    try:
        return read_columnar(scan, file, held=False)
    except pl.exceptions.PolarsError as error:
        raise damaged(file, error) from None


def damaged(file: str, error: Exception) -> DataError:
    return DataError(
        f"{file} cannot be read: {str(error).strip().splitlines()[0]}.\n"
        "It may be cut short or damaged: write it again."
    )


def read_columnar(frame: pl.LazyFrame, file: str, held: bool) -> Cells:
    columns = [
        column
        for index, (name, dtype) in enumerate(frame.collect_schema().items())
        for column in _flatten(name, pl.nth(index), dtype)
    ]
    if not columns:
        raise DataError(f"{file} has no columns.")
    names = unique_names([name for name, _, _ in columns], file)
    stored = frame.select(
        _plain(value, dtype).alias(written_key(name))
        for name, (_, value, dtype) in zip(names, columns, strict=True)
    )
    types = dict(zip(names, stored.collect_schema().dtypes(), strict=True))
    nested = frozenset(n for n, c in zip(names, columns, strict=True) if isinstance(c[2], NESTED))
    placed = stored.with_row_index("line", offset=1).with_columns(
        pl.col("line").cast(pl.Int64), part=pl.lit(0, pl.Int32)
    )
    return Cells(placed, types, (file,), "row", held, nested)


def _flatten(
    name: str, value: pl.Expr, dtype: pl.DataType
) -> list[tuple[str, pl.Expr, pl.DataType]]:
    if not isinstance(dtype, pl.Struct):
        return [(name, value, dtype)]
    return [
        column
        for index, (field, inner) in enumerate(pl.Schema(dtype.to_schema()).items())
        for column in _flatten(f"{name}.{field}", value.struct[index], inner)
    ]


def _plain(value: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """As numbers, times or text."""
    if dtype == pl.Binary:
        return value.bin.encode("hex")
    if dtype.is_nested():
        return pl.struct(value.alias("")).struct.json_encode().str.slice(4).str.strip_suffix("}")
    if dtype == pl.Duration:
        return value.dt.total_seconds(fractional=True)
    if dtype == pl.Float16:
        return value.cast(pl.Float32)
    # Arrow has no such types.
    if dtype in (pl.Int128, pl.UInt128):
        return value.cast(pl.String)
    if dtype.is_integer() or dtype.is_float() or dtype in (pl.Date, pl.Datetime):
        return value
    return value.cast(pl.String)
