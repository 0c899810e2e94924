"""Cuts a table into the batches that its rules need, and adds up what is found in them."""

import io
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from fourfold.checks.batch import POSITION, Batch, Breach
from fourfold.checks.helper import any_judge
from fourfold.checks.rules import Rule
from fourfold.data.table import Table

BATCH_ROWS = 4_000_000


def find_breaches(table: Table, rules: Sequence[Rule], most_rows: int) -> dict[Rule, Breach]:
    """The rules that the table breaks, each with the first `most_rows` rows that break it."""
    found: dict[Rule, Breach] = {}
    with any_judge() as judge:
        for together in _sharing_batches(rules):
            expectations = tuple(rule.expectation for rule in together)
            for part in _parts(table, together):
                answers = judge(Batch(_as_arrow(part), expectations, most_rows))
                for rule, breach in zip(together, answers, strict=True):
                    if breach:
                        found[rule] = _added(breach, found.get(rule), most_rows)
    return {rule: found[rule] for rule in rules if rule in found}


def _sharing_batches(rules: Sequence[Rule]) -> list[list[Rule]]:
    """Our row-by-row rules share one pass. Any other rule gets only its own columns."""
    passes: defaultdict[Rule | None, list[Rule]] = defaultdict(list)
    for rule in rules:
        is_shared = rule.batching == "rows" and rule.expectation.origin is None
        passes[None if is_shared else rule].append(rule)
    return list(passes.values())


def _parts(table: Table, rules: Sequence[Rule]) -> Iterator[pl.LazyFrame]:
    inputs = {name: values for rule in rules for name, values in rule.inputs.items()}
    selected = [pl.col(POSITION), *(values.alias(name) for name, values in inputs.items())]
    frame = table.frame.with_row_index(POSITION)
    count = max(1, math.ceil(table.rows / BATCH_ROWS))
    batching = rules[0].batching
    if batching == "rows":
        parts = [frame.slice(part * BATCH_ROWS, BATCH_ROWS) for part in range(count)]
    elif batching == "values" and count > 1:
        share = next(iter(inputs.values())).hash() % count
        parts = [frame.filter(share == part) for part in range(count)]
    else:
        parts = [frame.head(0) if batching == "header" else frame]
    return (part.select(selected) for part in parts)


def _as_arrow(part: pl.LazyFrame) -> bytes:
    # In the newer layout, a few rows of text can carry the buffers of their whole column.
    part.sink_ipc(file := io.BytesIO(), compat_level=pl.CompatLevel.oldest())
    return file.getvalue()


def _added(new: Breach, earlier: Breach | None, most_rows: int) -> Breach:
    if earlier is None:
        return new
    positions = tuple(sorted(earlier.positions + new.positions)[:most_rows])
    return replace(new, count=earlier.count + new.count, positions=positions)
