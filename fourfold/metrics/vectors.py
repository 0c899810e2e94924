"""A caller's lists, arrays and series, checked. Rows are matched by position, never by index."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from fourfold.faults import DataError
from fourfold.metrics.predictions import Array
from fourfold.stats.codes import renumbered

_MISSING = {"nan", "None", "<NA>", "NaT"}
"""How the missing values of NumPy and pandas print."""


def named_columns(values: Any) -> dict[str, Any] | None:
    """The columns of a mapping or of a Polars or pandas frame."""
    if isinstance(values, Mapping):
        return {str(name): column for name, column in values.items()}
    if isinstance(values, pl.LazyFrame):
        values = values.collect()
    if hasattr(values, "columns"):
        return {str(name): values[name] for name in values.columns}
    return None


def as_array(name: str, values: Any) -> Array:
    if np.ma.is_masked(values):
        values = values.tolist()
    try:
        array = np.asarray(values)
    except ValueError:
        raise DataError(f"{name}: the rows differ in length.") from None
    if array.ndim not in (1, 2):
        raise DataError(f"{name}: give one value for each row, as a list, an array or a series.")
    if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
        # NumPy would turn a NaN among words into the word "nan".
        return np.asarray(values, dtype=object)
    return array


def series(name: str, values: Any, rows: int | None = None, complete: bool = True) -> pl.Series:
    """One column. With `complete`, no value may be missing or infinite."""
    if not isinstance(values, pl.Series):
        array = as_array(name, values)
        if array.ndim == 2 and array.shape[1] != 1:
            raise DataError(f"{name} has {array.shape[1]} columns. Give one value for each row.")
        values = _typed(name, array.reshape(len(array)))
    if rows is not None and len(values) != rows:
        raise DataError(f"{name} has {len(values):,} rows, but labels has {rows:,}.")
    if values.dtype in (pl.Categorical, pl.Enum):
        values = values.cast(pl.String)
    if values.dtype.is_nested() or values.dtype == pl.Object:
        raise DataError(f"{name}: give one number or word for each row, not {values.dtype}.")
    is_float = values.dtype.is_float()
    if complete and (values.has_nulls() or (is_float and not _is_finite(values))):
        bad = ~values.is_finite().fill_null(False) if is_float else values.is_null()
        _refuse(name, bad.to_numpy(), "is missing, NaN or infinite", "Leave such rows out.")
    return pl.Series(values)


def _is_finite(values: pl.Series) -> bool:
    return all(np.isfinite(chunk.to_numpy()).all() for chunk in values.get_chunks())


def _typed(name: str, array: Array) -> pl.Series:
    if array.dtype.kind in "SOU":
        cells = array.tolist()
        kinds = set(map(type, cells))
        if any(issubclass(kind, list | tuple | np.ndarray) for kind in kinds):
            raise DataError(f"{name}: give one number or word for each row.")
        return pl.Series(cells if kinds == {str} else list(map(_plain, cells)), strict=False)
    if array.dtype.kind == "M":
        return pl.Series(array.astype("datetime64[us]"))
    if array.dtype.kind not in "biuf":
        raise DataError(f"{name}: give numbers or words, not {array.dtype}.")
    return pl.Series(array)


def _plain(cell: object) -> object:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if str(cell) in _MISSING:
        return None
    return cell.item() if isinstance(cell, np.generic) else cell


def numbers(name: str, column: pl.Series) -> Array:
    """A checked column as a float array of our own, which stays float32 if it was."""
    if not column.dtype.is_numeric() and column.dtype != pl.Boolean:
        raise DataError(f"{name} must be numbers, but starts with {column[0]!r}.")
    if column.dtype == pl.Float16:
        column = column.cast(pl.String).cast(pl.Float64)
    column = column if column.dtype == pl.Float32 else column.cast(pl.Float64)
    return np.concatenate([chunk.to_numpy() for chunk in column.get_chunks()])


def amounts(name: str, values: Any, rows: int) -> Array:
    """Weights or costs: one number, or one for each row, none negative."""
    is_one = isinstance(values, int | float | np.number)
    column = series(name, [values]) if is_one else series(name, values, rows)
    found = np.broadcast_to(numbers(name, column).astype(np.float64, copy=False), rows)
    if found.min() < 0:
        _refuse(name, found < 0, "is negative", "Give 0 or more.")
    return found


def codes(name: str, values: Any, rows: int) -> Array:
    """Each value's rank among the distinct ones, from 1. Only one row of each is sorted."""
    column = series(name, values, rows)
    kind, kinds, _ = renumbered(column.hash().to_numpy())
    example = np.empty(len(kinds), dtype=np.intp)
    example[kind] = np.arange(rows)
    return np.asarray(column.gather(example).rank("dense").to_numpy()[kind])


def _refuse(name: str, bad: Array, problem: str, advice: str) -> None:
    first, others = int(bad.argmax()), np.count_nonzero(bad) - 1
    more = f" (as are {others:,} more)" if others else ""
    raise DataError(f"{name}[{first}] {problem}{more}. {advice}")
