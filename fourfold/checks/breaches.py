"""Cuts a table into the batches that its rules need, and adds up what is found in them."""

import io
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from fourfold.checks.batch import POSITION, Batch, Breach, Judge
from fourfold.checks.helper import any_judge
from fourfold.checks.rules import Rule
from fourfold.data.table import Table

BATCH_ROWS = 4_000_000


def find_breaches(table: Table, rules: Sequence[Rule], most_rows: int) -> dict[Rule, Breach]:
    """The rules that the table breaks, each with the first `most_rows` rows that break it."""
    found: dict[Rule, Breach] = {}
    with any_judge() as judge:
        for rule in _suspects(table, rules, judge):
            for part in _parts(table, rule):
                if breach := judge(Batch(_as_arrow(part), rule.expectation, most_rows)):
                    found[rule] = _added(breach, found.get(rule), most_rows)
    return {rule: found[rule] for rule in rules if rule in found}


def _suspects(table: Table, rules: Sequence[Rule], judge: Judge) -> Iterator[Rule]:
    """The rules to judge one by one: all but those whose columns pass when put end to end.

    An expectation takes as long to set up as to run on a million cells.
    """
    pools: defaultdict[object, list[Rule]] = defaultdict(list)
    for rule in rules:
        pools[rule.pool or rule].append(rule)
    size = max(1, BATCH_ROWS // max(1, table.rows))
    for alike in pools.values():
        for start in range(0, len(alike), size):
            some = alike[start : start + size]
            if len(some) == 1 or judge(_end_to_end(table, some)):
                yield from some


def _end_to_end(table: Table, rules: Sequence[Rule]) -> Batch:
    (name,) = rules[0].inputs
    columns = [_parts(table, rule)[0].rename(dict.fromkeys(rule.inputs, name)) for rule in rules]
    return Batch(_as_arrow(pl.concat(columns, how="vertical_relaxed")), rules[0].expectation, 1)


def _parts(table: Table, rule: Rule) -> list[pl.LazyFrame]:
    inputs, batching = rule.inputs, rule.batching
    selected = [pl.col(POSITION), *(values.alias(name) for name, values in inputs.items())]
    frame = table.frame.with_row_index(POSITION)
    count = max(1, math.ceil(table.rows / BATCH_ROWS))
    if batching == "rows":
        parts = [frame.slice(part * BATCH_ROWS, BATCH_ROWS) for part in range(count)]
    elif batching == "values" and count > 1:
        share = next(iter(inputs.values())).hash() % count
        parts = [frame.filter(share == part) for part in range(count)]
    else:
        parts = [frame.head(0) if batching == "header" else frame]
    return [part.select(selected) for part in parts]


def _as_arrow(part: pl.LazyFrame) -> bytes:
    # In the newer layout, a few rows of text can carry the buffers of their whole column.
    part.sink_ipc(file := io.BytesIO(), compat_level=pl.CompatLevel.oldest())
    return file.getvalue()


def _added(new: Breach, earlier: Breach | None, most_rows: int) -> Breach:
    if earlier is None:
        return new
    positions = tuple(sorted(earlier.positions + new.positions)[:most_rows])
    return replace(new, count=earlier.count + new.count, positions=positions)
