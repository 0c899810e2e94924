"""How far error rates differ between the groups of a declared slice."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from fourfold.analysis.means import Means
from fourfold.data.table import Positions, Table
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.slices import slice_codes
from fourfold.records.diagnosis import Gap, GroupRate
from fourfold.stats.intervals import Z

_LEAST_ROWS = 10
_MOST_GROUPS = 50
_TAIL = 0.025


def find_gaps(
    table: Table,
    slices: tuple[tuple[str, ...], ...],
    rows: Positions,
    predictions: Predictions,
    wrong: Array,
) -> tuple[Gap, ...]:
    gaps = []
    for columns in slices:
        codes, names = slice_codes(table, columns, rows)
        for measure, among, happened in _measures(predictions, wrong):
            means = Means.of(
                happened, codes, len(names), predictions.weight, predictions.cluster, among
            )
            gaps.append(_gap(tuple(columns), measure, means, list(names)))
    return tuple(gap for gap in gaps if gap)


def _measures(predictions: Predictions, wrong: Array) -> Iterator[tuple[str, Array, Array]]:
    """Each rate's name, the rows that it is a share of, and the rows that it counts."""
    if predictions.task != "binary":
        yield "error_rate", np.ones(len(wrong), dtype=bool), wrong
        return
    yield "false_positive_rate", predictions.label == 0, wrong
    yield "false_negative_rate", predictions.label == 1, wrong
    yield "precision", predictions.prediction == 1, ~wrong


def _gap(columns: tuple[str, ...], measure: str, means: Means, names: list[str]) -> Gap | None:
    largest = np.argsort(-means.rows, kind="stable")[:_MOST_GROUPS].tolist()
    rates = {
        group: GroupRate(
            group=names[group], rows=int(means.rows[group]), rate=means.estimate(group)
        )
        for group in largest
        if means.rows[group] >= _LEAST_ROWS and means.units[group] > 0
    }
    if len(rates) < 2:
        return None
    # By their bounds, since the smallest groups have the most extreme rates by chance alone.
    high = max(rates, key=lambda group: rates[group].rate.low or 0)
    low = min((g for g in rates if g != high), key=lambda group: rates[group].rate.high or 0)
    if means.mean[high] < means.mean[low]:
        high, low = low, high
    pairs = len(rates) * (len(rates) - 1) / 2
    difference = means.difference(high, low, widen=-NormalDist().inv_cdf(_TAIL / pairs) / Z)
    return Gap(
        columns=columns,
        measure=measure,
        highest=rates[high],
        lowest=rates[low],
        difference=difference,
        clear=(difference.low or 0) > 0,
        groups=tuple(sorted(rates.values(), key=lambda one: -(one.rate.value or 0))),
    )
