"""The search for weak slices in a table: which rows and columns take part, and what is said."""

from dataclasses import replace

import numpy as np
import polars as pl

from fourfold.analysis.bins import LEAST_ROWS, Binned, bin_columns
from fourfold.analysis.conditions import holds
from fourfold.analysis.draws import first_half, sample
from fourfold.analysis.findings import describe
from fourfold.analysis.search import FALSE_DISCOVERY_RATE, search
from fourfold.data.hashing import mix
from fourfold.data.table import Column, Positions, Table
from fourfold.metrics.predictions import Array, Predictions
from fourfold.records.diagnosis import Condition, SliceSearch, WeakSlice

MOST_ROWS = 400_000
_MOST_CELLS = 12_000_000
_MOST_TEXT_BYTES = 20_000_000
_LEAST_SAMPLE = 10_000
_PROBE_ROWS = 20_000
_LEAST_ROWS_IN_ALL = 10 * LEAST_ROWS
_LEAST_GROUPS = 12
_GIVES_AWAY = 0.7
"""The share of the label's variance from which a dropped column counts as the label itself."""

Result = tuple[tuple[WeakSlice, ...], SliceSearch]


def searchable(table: Table) -> tuple[Column, ...]:
    """Never the target, supplied predictions or anything that names rows."""
    return table.having("feature", "ignored", "time", "cost")


def skipped(why: str) -> Result:
    return (), SliceSearch(outcome="skipped", note=f"Weak slices were not searched for: {why}.")


def find_weak_slices(
    table: Table,
    rows: Positions,
    predictions: Predictions,
    draws: Array,
    tolerance: float | None = None,
) -> Result:
    """`predictions` and `draws` have an entry for each of `rows`, which ascend."""
    columns = searchable(table)
    if not columns:
        return skipped("the table has no input columns")
    limit = _row_limit(table, columns)
    kept = sample(draws, limit)
    if predictions.weight is not None:
        kept = kept[predictions.weight[kept] > 0]
    if len(kept) < _LEAST_ROWS_IN_ALL:
        return skipped(f"that takes {_LEAST_ROWS_IN_ALL} rows, and there are {len(kept)}")
    if predictions.cluster is None:
        first = first_half(draws[kept])
    else:
        groups, group = np.unique(predictions.cluster[kept], return_inverse=True)
        if len(groups) < _LEAST_GROUPS:
            return skipped(f"that takes {_LEAST_GROUPS} groups, and there are {len(groups)}")
        first = _deal(group, draws[kept])
    searched = int(first.sum())
    if min(searched, len(kept) - searched) < 2 * LEAST_ROWS:
        return skipped("nearly all rows belong together, so they cannot be halved")

    frame = table.read((c.key for c in columns), None if len(kept) == table.rows else rows[kept])
    order = np.concatenate([np.flatnonzero(first), np.flatnonzero(~first)])
    predictions = predictions.take(kept[order])
    probe = sample(mix(draws[kept[order[:searched]]]), _PROBE_ROWS)
    binned = bin_columns(frame.filter(first), columns, probe)
    left_out = _giveaways(binned, columns, predictions.take(np.arange(searched)))
    binned = [one for one in binned if one.first.column not in left_out]
    if not binned:
        return skipped("no input column has values that enough rows share")

    def pick(conditions: tuple[Condition, ...]) -> Array:
        return np.asarray(frame.select(holds(conditions)).to_series().to_numpy()[order])

    found = search(predictions, searched, binned, pick)
    slices = describe(found, predictions, searched, tolerance)
    record = SliceSearch(
        outcome="found" if slices else "none",
        searched=searched,
        confirmed_on=len(kept) - searched,
        sampled=limit < len(rows),
        left_out=left_out,
    )
    return slices, replace(record, note=_note(record, len(slices), len(rows)))


def _row_limit(table: Table, columns: tuple[Column, ...]) -> int:
    limit = min(MOST_ROWS, _MOST_CELLS // len(columns))
    if texts := [pl.col(c.key).str.len_bytes().mean() for c in columns if c.type == "text"]:
        size = table.frame.select(pl.sum_horizontal(texts)).collect().item()
        limit = min(limit, int(_MOST_TEXT_BYTES / (size or 1)))
    return max(limit, _LEAST_SAMPLE)


def _deal(group: Array, draws: Array) -> Array:
    """Whole groups go to the two halves in turn, in an order that their rows decide."""
    names = np.zeros(group.max() + 1, dtype=np.uint64)
    np.add.at(names, group, draws)
    return np.asarray((np.argsort(np.argsort(names)) % 2 == 0)[group])


def _giveaways(
    binned: list[Binned], columns: tuple[Column, ...], predictions: Predictions
) -> tuple[str, ...]:
    """Columns are often dropped because they leak the label. A slice on one says nothing."""
    dropped = {column.name for column in columns if column.role in ("ignored", "cost")}
    suspects = (one for one in binned if one.first.column in dropped)
    leaks = {one.first.column for one in suspects if _tells(one, predictions) >= _GIVES_AWAY}
    return tuple(sorted(leaks))


def _tells(binned: Binned, predictions: Predictions) -> float:
    """The share of the label's variance, or of its Gini impurity, that the bins account for."""
    codes, label = binned.codes.astype(np.intp), predictions.label
    sizes = np.maximum(np.bincount(codes), 1)
    if classes := len(predictions.classes):
        sums = np.bincount(codes * classes + label, minlength=len(sizes) * classes)
        sums, squares = sums.reshape(-1, classes).astype(float), float(len(label))
    else:
        centred = label - label.mean()
        sums, squares = np.bincount(codes, centred)[:, None], float((centred**2).sum())
    overall = (sums.sum(axis=0) ** 2).sum() / len(label)
    between = (sums**2 / sizes[:, None]).sum() - overall
    return float(between / (squares - overall)) if squares > overall else 0.0


def _note(record: SliceSearch, found: int, rows: int) -> str:
    outcome = {0: "No weak slice was found", 1: "One weak slice was found"}.get(
        found, f"{found} weak slices were found"
    )
    note = (
        f"{outcome}: {record.searched:,} rows were searched and {record.confirmed_on:,} others "
        f"tested what they suggested, at a false discovery rate of {FALSE_DISCOVERY_RATE:.0%}."
    )
    if record.sampled:
        note += f" They are a sample of the {rows:,} rows."
    if record.left_out:
        note += f" Left out for all but giving the label away: {', '.join(record.left_out)}."
    return note
