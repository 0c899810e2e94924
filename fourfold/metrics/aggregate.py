"""Everything that a run reports of one model's predictions."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fourfold.data.sides import TEST
from fourfold.data.split_time import Times, time_blocks, time_ticks
from fourfold.data.table import Table
from fourfold.metrics.long import Line, long_table, overall_lines, slice_lines
from fourfold.metrics.performance import performance_of, reliability, side_estimates
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.registry import MetricSet
from fourfold.metrics.sample import Sample
from fourfold.metrics.scored import Scored
from fourfold.metrics.slices import Slicing, members, slice_codes
from fourfold.metrics.sweep import Sweep
from fourfold.records.performance import Estimate, Performance

_TENTHS = tuple(tenth / 10 for tenth in range(1, 10))


@dataclass(frozen=True, kw_only=True)
class Aggregate:
    performance: Performance
    long: pl.DataFrame
    """split, slice, metric, value, low, high, rows; `by`, the slice's columns; and `note`."""
    sweep: pl.LazyFrame | None = None
    """threshold, tp, fp, fn, tn for every distinct score of the tuning rows, rising."""


def aggregate(
    scored: Scored,
    table: Table,
    metrics: MetricSet,
    slices: tuple[tuple[str, ...], ...],
    sweep: tuple[float, ...] | None,
) -> Aggregate:
    # Slices go first, so that their memory is free again before all the rows are ranked.
    sliced = _slices(scored, table, metrics, slices)
    judged = Sample(scored.judged)
    bins = reliability(judged)
    headline = performance_of(judged, metrics, intervals=True)
    if scored.is_test is None:
        tuning, validation = judged, headline
        overall = {"all": overall_lines(headline, judged.rows)}
    else:
        tuning = Sample(scored.tuning)
        validation = performance_of(tuning, metrics, intervals=True)
        overall = {
            "test": overall_lines(headline, judged.rows),
            "validation": overall_lines(validation, tuning.rows),
        }
    long = pl.concat(
        long_table([*lines, *sliced[split]]).select(pl.lit(split).alias("split"), pl.all())
        for split, lines in overall.items()
    )
    performance = replace(
        headline,
        threshold=scored.threshold,
        threshold_note=scored.threshold_note,
        validation=validation.metrics,
        train={} if scored.on_train is None else _on_train(Sample(scored.on_train), metrics),
        reliability=bins,
    )
    if table.task != "binary" or tuning.predictions.score is None or not tuning.rows:
        return Aggregate(performance=performance, long=long)
    full, probabilities = Sweep.of(tuning.ranks), tuning.probabilities
    del judged, tuning
    listed = _usual(full, probabilities, scored.threshold) if sweep is None else sweep
    points = tuple(full.point(threshold) for threshold in listed)
    performance = replace(performance, sweep=points)
    return Aggregate(performance=performance, long=long, sweep=full.frame().lazy())


def _on_train(sample: Sample, metrics: MetricSet) -> dict[str, Estimate]:
    return {metric.name: side_estimates(sample, metric)[0] for metric in metrics}


def _slices(
    scored: Scored, table: Table, metrics: MetricSet, slices: tuple[tuple[str, ...], ...]
) -> dict[str, list[Line]]:
    """Each split's lines. Bins are made once, so that a name means the same in both."""
    sides: dict[str, tuple[Predictions, Array | slice]]
    if scored.is_test is None:
        sides = {"all": (scored.predictions, np.s_[:])}
    else:
        sides = {
            "test": (scored.judged, scored.is_test),
            "validation": (scored.tuning, ~scored.is_test),
        }
    lines: dict[str, list[Line]] = {split: [] for split in sides}
    periods = [(column.name,) for column in table.having("time")]
    for columns in dict.fromkeys(filter(None, (*slices, *periods))):
        codes, names = slice_codes(table, columns, scored.rows)
        by_time = any(table.column(name).role == "time" for name in columns)
        times = time_ticks(table) if by_time and not table.having("group") else None
        for split, (predictions, part) in sides.items():
            values = codes[part], names
            if times is not None and predictions.cluster is not None:
                blocks = _blocks_within(values, times[scored.rows[part]])
                predictions = replace(predictions, cluster=blocks)
            lines[split] += slice_lines(predictions, ", ".join(columns), values, metrics)
    return lines


def _blocks_within(periods: Slicing, times: Times) -> Array:
    """A period spans only one or two of the run's blocks of time, so it is cut into its own."""
    cluster = np.empty(len(times), dtype=np.int32)
    for _, place in members(*periods):
        blocks = time_blocks(times[place], np.full(len(place), TEST, dtype=np.int8))
        cluster[place] = np.arange(len(place)) if blocks is None else blocks
    return cluster


def _usual(full: Sweep, probabilities: bool, chosen: float | None) -> tuple[float, ...]:
    """Tenths of probability, or else deciles of the distinct scores; and the threshold in use."""
    last = len(full.thresholds) - 1
    deciles = (float(str(full.thresholds[round(tenth * last)])) for tenth in _TENTHS)
    usual = set(_TENTHS if probabilities else deciles)
    return tuple(sorted(usual if chosen is None else usual | {chosen}))
