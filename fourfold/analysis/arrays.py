"""Weak slices for a frame and scores that are already in memory."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from fourfold.analysis.draws import draw, fingerprints
from fourfold.analysis.weak_slices import find_weak_slices
from fourfold.data.cells import HEAD_ROWS
from fourfold.data.reading import Reading
from fourfold.data.roles import infer_role
from fourfold.data.table import Column, Table
from fourfold.faults import ConfigError, DataError
from fourfold.metrics.arrays import as_predictions
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.thresholds import DEFAULT_THRESHOLD
from fourfold.records.diagnosis import SliceSearch, WeakSlice
from fourfold.records.table import ColumnType

_WORDS_IN_TEXT, _DIFFERENT_TEXTS = 3, 0.5


class WeakSlices(list[WeakSlice]):
    """A list whose `search` says what was searched, or why nothing was."""

    search: SliceSearch


def find_slices(
    frame: Any,
    labels: ArrayLike,
    scores: Any = None,
    positive: Any = None,
    groups: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    threshold: float = DEFAULT_THRESHOLD,
    **outputs: Any,
) -> WeakSlices:
    """The slices of a Polars or pandas frame in which a model is weak, `wrong` ones first.

    The other arguments are those of `measure`, with `predictions`, `classes` and `task`. Columns
    that name rows, or that repeat the labels, scores or groups, are not searched. The threshold
    changes only the reported figures.
    """
    frame = as_polars(frame)
    predictions = as_predictions(labels, scores, positive, threshold, weights, groups, **outputs)
    if frame.height != len(predictions):
        raise DataError(f"The frame has {frame.height:,} rows, and labels {len(predictions):,}.")
    typed = dict(_inputs(frame, predictions))
    lazy = pl.DataFrame({column.key: values for column, values in typed.items()}).lazy()
    table = Table(lazy, tuple(typed), predictions.task, predictions.classes, frame.height)
    draws = draw(fingerprints(table, table.having("feature")), predictions)
    found, search = find_weak_slices(table, np.arange(table.rows), predictions, draws)
    slices = WeakSlices(found)
    slices.search = search
    return slices


def as_polars(frame: Any) -> pl.DataFrame:
    if isinstance(frame, pl.DataFrame | pl.LazyFrame):
        return frame.lazy().collect()
    if not hasattr(frame, "columns") or not hasattr(frame, "iloc"):
        raise ConfigError(f"Give a Polars or pandas frame, not a {type(frame).__name__}.")
    try:
        return pl.from_pandas(frame, include_index=any(frame.index.names))
    except (ValueError, TypeError, pl.exceptions.PolarsError) as error:
        raise DataError(f"The frame cannot be read: {error}") from None


def _inputs(frame: pl.DataFrame, predictions: Predictions) -> Iterator[tuple[Column, pl.Series]]:
    for series in frame:
        if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration):
            continue
        kind, values = _typed(series.alias("value"))
        head = values.head(HEAD_ROWS)
        uniqueness = head.n_unique() / len(head)
        if kind == "category" and uniqueness >= _DIFFERENT_TEXTS:
            words = (head.str.count_matches(r"\S+")).fill_null(0).sum() / len(head)
            kind = "text" if words >= _WORDS_IN_TEXT else kind
            uniqueness = values.n_unique() / len(values)
        reading = Reading(kind, pl.col("value"), uniqueness)
        role, _ = infer_role(values.to_frame().lazy(), head, series.name, reading)
        if role == "feature" and not _repeats_an_argument(values, predictions):
            yield Column(series.name, kind, role), values


def _typed(values: pl.Series) -> tuple[ColumnType, pl.Series]:
    if values.dtype.is_numeric():
        numbers = values if values.dtype == pl.Float32 else values.cast(pl.Float64)
        finite = np.isfinite(numbers.to_numpy())
        if np.count_nonzero(finite) < numbers.count():
            numbers = numbers.set(pl.Series(~finite), None)
        return "number", numbers
    if isinstance(values.dtype, pl.Datetime):
        return "time", values.dt.replace_time_zone(None)
    if values.dtype == pl.Date:
        return "time", values.cast(pl.Datetime("us"))
    return "category", values.cast(pl.String)


def _repeats_an_argument(values: pl.Series, predictions: Predictions) -> bool:
    """Frames often come with the labels, scores or groups in them, perhaps spelt otherwise."""
    # The first rows settle most columns, and spare reading the rest.
    sizes = (HEAD_ROWS, len(values))
    numbers = [] if predictions.classes else [predictions.label, predictions.prediction]
    codes = [predictions.label] if predictions.classes else []
    if predictions.score is not None:
        numbers += list(predictions.score.reshape(len(values), -1).T)
    elif predictions.classes:
        codes.append(predictions.prediction)
    if predictions.cluster is not None:
        codes.append(predictions.cluster)
    if any(all(_recodes(values.head(n), given[:n]) for n in sizes) for given in codes):
        return True
    if not values.dtype.is_float():
        return False
    own = values.to_numpy()
    return any(all(np.allclose(own[:n], given[:n], atol=0) for n in sizes) for given in numbers)


def _recodes(values: pl.Series, given: Array) -> bool:
    """Whether each value goes with one of the given values, and the other way round."""
    other = pl.Series("given", given)
    return values.n_unique() == other.n_unique() == pl.DataFrame([values, other]).n_unique()
