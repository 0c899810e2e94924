"""The long table: one row for each slice and metric."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl

from fourfold.metrics.estimate import counts_on
from fourfold.metrics.metric import Metric
from fourfold.metrics.performance import side_estimates
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.sample import Sample
from fourfold.metrics.slices import Slicing
from fourfold.records.performance import Counts, Estimate, Performance
from fourfold.stats.ordering import by_code
from fourfold.stats.segments import Segments

ALL, BY_CLASS = "all", "(class)"
_ROWS_AT_ONCE = 1 << 17
"""Enough to spread the cost of each call over many slices, and few enough to stay in the cache."""
_THREADS = 2
"""More would mostly wait for Python's lock."""
SCHEMA = {
    "slice": pl.String,
    "metric": pl.String,
    "value": pl.Float64,
    "low": pl.Float64,
    "high": pl.Float64,
    "rows": pl.Int64,
    "by": pl.String,
    "note": pl.String,
}
Line = tuple[str, str, float | None, float | None, float | None, int, str | None, str | None]


def long_table(lines: Iterable[Line]) -> pl.DataFrame:
    columns = list(zip(*lines, strict=True))
    return pl.DataFrame(columns or None, SCHEMA, orient="col", strict=False)


def overall_lines(found: Performance, rows: int) -> Iterator[Line]:
    yield from _lines(ALL, None, rows, found.metrics, found.counts)
    for name, one in found.per_class.items():
        yield from _lines(f"class: {name}", BY_CLASS, one.rows, one.metrics, None)


def slice_lines(
    predictions: Predictions,
    by: str,
    slicing: Slicing,
    metrics: Iterable[Metric],
    intervals: bool = True,
) -> list[Line]:
    codes, names = slicing
    order, segments = by_code(codes, len(names))
    sizes, bounds = segments.sizes, segments.bounds

    def lines_of(batch: Array) -> list[Line]:
        rows = order[bounds[batch[0]] : bounds[batch[-1] + 1]].astype(np.intp)
        sample = Sample(predictions.take(rows), Segments.of(sizes[batch]))
        found = {metric.name: side_estimates(sample, metric, intervals) for metric in metrics}
        counts = counts_on(sample) if predictions.task == "binary" else [None] * len(batch)
        lines: list[Line] = []
        for k, size in enumerate(sample.segments.sizes.tolist()):
            estimates = {name: each[k] for name, each in found.items()}
            lines += _lines(names[batch[k]], by, size, estimates, counts[k])
        return lines

    # Large slices take turns, or together they would need more memory than the whole table.
    with ThreadPoolExecutor(_THREADS if sizes.max(initial=0) <= _ROWS_AT_ONCE else 1) as pool:
        batches = pool.map(lines_of, _batches(sizes, len(predictions.classes)))
        return [line for lines in batches for line in lines]


def _batches(sizes: Array, classes: int) -> list[Array]:
    """The slices that have rows, a few at a time. A confusion matrix counts like so many rows."""
    present = np.flatnonzero(sizes)
    load = np.cumsum(sizes[present] + classes**2) // _ROWS_AT_ONCE
    return [present[load == one] for one in np.unique(load)]


def _lines(
    name: str, by: str | None, rows: int, found: dict[str, Estimate], counts: Counts | None
) -> Iterator[Line]:
    for metric, one in found.items():
        yield name, metric, one.value, one.low, one.high, rows, by, one.note
    if counts is not None:
        for cell, count in vars(counts).items():
            yield name, cell, float(count), None, None, rows, by, None
