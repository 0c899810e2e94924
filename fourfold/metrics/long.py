"""The long table: one row for each slice and metric."""

from collections.abc import Iterable, Iterator

import polars as pl

from fourfold.metrics.estimate import counts_on
from fourfold.metrics.metric import Metric
from fourfold.metrics.performance import side_estimates
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.sample import sliced
from fourfold.metrics.slices import Slicing
from fourfold.records.performance import Counts, Estimate, Performance

ALL, BY_CLASS = "all", "(class)"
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
) -> Iterator[Line]:
    codes, names = slicing
    for present, sample in sliced(predictions, codes, len(names)):
        found = {metric.name: side_estimates(sample, metric, intervals) for metric in metrics}
        counts = counts_on(sample) if predictions.task == "binary" else [None] * len(present)
        for k, rows in enumerate(sample.segments.sizes.tolist()):
            estimates = {name: each[k] for name, each in found.items()}
            yield from _lines(names[present[k]], by, rows, estimates, counts[k])


def _lines(
    name: str, by: str | None, rows: int, found: dict[str, Estimate], counts: Counts | None
) -> Iterator[Line]:
    for metric, one in found.items():
        yield name, metric, one.value, one.low, one.high, rows, by, one.note
    if counts is not None:
        for cell, count in vars(counts).items():
            yield name, cell, float(count), None, None, rows, by, None
