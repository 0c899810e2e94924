"""One gate's outcome over the values of a slice.

Among many small slices some always look bad by luck, so a slice fails only when that is clear
after Holm's adjustment over all of them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from fourfold.config.gates import GateRule
from fourfold.data.table import Positions
from fourfold.gates.change import beyond, doubts, measure_change, moved
from fourfold.gates.judge import WORST_FIRST, Finding, Match
from fourfold.gates.pairing import Pair
from fourfold.gates.today import Today
from fourfold.metrics.estimate import estimate
from fourfold.metrics.metric import Metric
from fourfold.metrics.ranking import FEW_ROWS
from fourfold.metrics.slices import members, slice_codes
from fourfold.phrases import counted
from fourfold.records.digits import digits
from fourfold.records.gates import Change, GateOutcome, SliceGate
from fourfold.records.performance import Estimate
from fourfold.stats.multiplicity import holm

LEVEL = 0.01
"""Stricter than on all rows: in a small slice the margin is too narrow to keep luck out."""
MOST_KEPT, MOST_NAMED = 20, 3


class _Line(NamedTuple):
    """What a run measured for one value of the slice."""

    rows: int
    value: Estimate
    shaky: bool
    """Whether the rows are too few to trust the interval."""


@dataclass(frozen=True)
class _Test:
    slice: str
    rows: int
    value: Estimate
    doubt: float | None
    """The p-value of the slice's breaking the rule; None if its estimate does not."""
    suspect: bool
    """Whether it deserves a warning, if it does not fail."""
    words: str
    change: Change | None = None


def slices_within_bounds(
    rule: GateRule, columns: tuple[str, ...], today: Today, model: str
) -> Finding:
    metric = today.metrics.get(rule.metric)
    lines = _lines(today.aggregates[model].long, columns, metric)
    bounds = [(rule.at_least, False), (rule.at_most, True)]

    def doubt_of(value: Estimate) -> float | None:
        found = (beyond(value, bound, upward) for bound, upward in bounds if bound is not None)
        return next((doubt for doubt in found if doubt is not None), None)

    scored, tests = today.scored[model], []
    places = dict(_places(today, model, columns, scored.judged_rows)) if metric.own else {}
    for name, (rows, value, shaky) in lines.items():
        if value.value is not None:
            # A user's metric is stored without an interval, and with none no slice could fail.
            if metric.own and not shaky and doubt_of(value) is not None:
                value = estimate(scored.judged.take(places[name]), metric)
            doubt = doubt_of(value)
            doubt = 1.0 if shaky and doubt is not None else doubt
            words = f"{name} has {metric.name} {digits(value, metric.name)} on {rows:,} rows"
            tests.append(_Test(name, rows, value, doubt, doubt is not None, words))
    return _summed_up(tests, len(lines), len(tests))


def slices_no_worse(
    rule: GateRule, columns: tuple[str, ...], today: Today, match: Match
) -> Finding:
    metric = today.metrics.get(rule.metric)
    lines = _lines(today.aggregates[match.new].long, columns, metric)
    stored = _lines(match.reference.metrics().filter(model=match.old), columns, metric)
    pairs = dict(_pairs(match, today, columns, metric))
    tests, family = [], 0
    for name, (rows, value, shaky) in lines.items():
        _, before, was_shaky = stored.get(name, _Line(0, Estimate(None), True))
        before = Estimate(None) if shaky or was_shaky else before
        change = measure_change(
            metric, (match.old, match.new), (before, value), pairs.get(name), rule.margin
        )
        of_outcome, of_model = doubts(change, metric)
        both = ((of_outcome, change.outcome), (of_model, change.paired))
        made = [(doubt, test) for doubt, test in both if test and test.difference.value is not None]
        if made:
            family += len(made)
            doubt, test = min(made, key=lambda one: math.inf if one[0] is None else one[0])
            on = "" if test is change.outcome else " on the same rows"
            unbounded = change.outcome.difference.low is None and of_outcome == 1
            suspect = change.verdict == "worse" or unbounded
            tests.append(
                _Test(name, rows, value, doubt, suspect, f"for {name}, {moved(test)}{on}", change)
            )
    return _summed_up(tests, len(lines), family)


def _lines(long: pl.DataFrame, columns: tuple[str, ...], metric: Metric) -> dict[str, _Line]:
    judged = long.filter(pl.col("split") != "validation", by=", ".join(columns), metric=metric.name)
    lines = {}
    for name, rows, *figures in judged.select(
        "slice", "rows", "value", "low", "high", "note"
    ).rows():
        value = Estimate(*figures)
        # A ranking metric's note says that a class has too few rows.
        shaky = metric.scale != "wilson" and (
            rows < FEW_ROWS or bool(metric.needs == "score" and value.note)
        )
        lines[name] = _Line(rows, value, shaky)
    return lines


def _pairs(
    match: Match, today: Today, columns: tuple[str, ...], metric: Metric
) -> Iterator[tuple[str, Pair]]:
    if (pair := match.pairing.pair) is None:
        return
    for name, place in _places(today, match.new, columns, pair.rows):
        after = pair.after.take(place)
        rarest = len(place)
        if after.classes and metric.needs == "score":
            counts = np.bincount(after.label)
            rarest = counts[counts > 0].min()
        if rarest >= FEW_ROWS:
            yield name, Pair(rows=pair.rows[place], before=pair.before.take(place), after=after)


def _places(
    today: Today, model: str, columns: tuple[str, ...], rows: Positions
) -> Iterator[tuple[str, Positions]]:
    """Where among these rows each value of the slice is, under the names that the run gave."""
    scored = today.scored[model].rows
    codes, names = slice_codes(today.table, columns, scored)
    yield from members(codes[np.searchsorted(scored, rows)], names)


def _summed_up(tests: list[_Test], values: int, family: int) -> Finding:
    """`values` counts the slice's values, and `family` the tests, which may be two for a value."""
    if not tests:
        return Finding("warn", "No value of the slice has enough rows to be tested.")
    doubted = [1.0 if test.doubt is None else test.doubt for test in tests]
    adjusted = holm(doubted + [1.0] * (family - len(tests)))
    found: list[tuple[GateOutcome, _Test]] = [
        ("fail" if adjusted[k] < LEVEL else "warn", tests[k])
        for k in np.argsort(doubted, kind="stable")
        if tests[k].suspect
    ]
    outcome = min((outcome for outcome, _ in found), key=WORST_FIRST.index, default=WORST_FIRST[-1])
    named = [test.words for kind, test in found if kind == outcome]
    how = {"fail": "clearly missed by", "warn": "perhaps missed by", "pass": "met by all"}[outcome]
    share = f"{len(named):,} of " if named else ""
    details = f": {'; '.join(named[:MOST_NAMED])}" if named else ""
    message = f"The rule is {how} {share}{counted(len(tests), 'slice')}{details}."
    if untested := values - len(tests):
        message += (
            f" Left out, with too few rows or no value to test: {counted(untested, 'slice')}."
        )
    kept = tuple(
        SliceGate(
            slice=test.slice, outcome=kind, rows=test.rows, value=test.value, change=test.change
        )
        for kind, test in found[:MOST_KEPT]
    )
    return Finding(outcome, message, slices=kept)
