"""Features that give away the target.

A strong feature is no leak. What marks a leak is a relation with no noise in it: nearly every row
obeys it exactly, and there are too many rows for that to be chance.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from fourfold.checks.codes import named, passed, skipped
from fourfold.checks.leak_formula import exact_factors, exact_terms
from fourfold.checks.leak_recoding import Relation, Target, relation
from fourfold.data.table import Column, Positions, Table
from fourfold.records.checks import Check

SAMPLE_ROWS = 20_000
_RARE_ROWS = 400
_COLUMNS_AT_ONCE = 20


@dataclass(frozen=True)
class _Leak:
    columns: tuple[str, ...]
    relation: Relation


def target_leak(table: Table, used: tuple[str, ...]) -> Check:
    code = "target-leak"
    if not used:
        return skipped(code, "No model is trained on a column.")
    rows = _sample(table)
    leaks = list(_leaks(table, [table.column(name) for name in sorted(used)], rows))
    sampled = f" (judged on a sample of {len(rows):,} rows)" if len(rows) < table.rows else ""
    if not leaks:
        return passed(code, f"No feature gives away the target{sampled}.")
    certain = [leak for leak in leaks if leak.relation.certain]
    names = tuple(name for leak in certain or leaks for name in leak.columns)
    by_kind: dict[str, list[str]] = {}
    for leak in certain or leaks:
        by_kind.setdefault(leak.relation.kind, []).extend(leak.columns)
    found = "; ".join(f"{kind} {named(columns)}" for kind, columns in by_kind.items())
    them = "it" if len(names) == 1 else "them"
    advice = f"If you would not know {them} when predicting, list {them} in data.drop."
    return Check(
        code=code,
        outcome="fail" if certain else "warn",
        columns=names,
        message=f'{table.parts[0]}: the target "{table.having("target")[0].name}" is {found}'
        f"{sampled}.\n{advice}{' Otherwise add target-leak to checks.allow.' if certain else ''}",
    )


def _leaks(table: Table, columns: list[Column], rows: Positions) -> Iterator[_Leak]:
    target = Target.of(table.label[rows], is_class=bool(table.classes))
    numbers: dict[str, pl.Series] = {}
    hints = []
    for start in range(0, len(columns), _COLUMNS_AT_ONCE):
        some = columns[start : start + _COLUMNS_AT_ONCE]
        for column, values in zip(some, table.read([c.key for c in some], rows), strict=True):
            found = relation(values, target)
            if found and found.certain:
                yield _Leak((column.name,), found)
                continue
            if found:
                hints.append(_Leak((column.name,), found))
            if column.type == "number":
                numbers[column.name] = values
    # Until none is left, so that one run names every column that has to go.
    while leak := _formula(numbers, target):
        yield leak
        numbers = {name: values for name, values in numbers.items() if name not in leak.columns}
    yield from hints


def _formula(numbers: dict[str, pl.Series], target: Target) -> _Leak | None:
    if terms := exact_terms(numbers, target.values):
        kind = "a rescaled copy of" if len(terms) == 1 else "an exact sum or linear combination of"
        return _Leak(terms, Relation(kind, certain=True))
    if not target.has_levels and (factors := exact_factors(numbers, target.values)):
        return _Leak(factors, Relation("an exact product or ratio of", certain=True))
    return None


def _sample(table: Table) -> Positions:
    """Rows from all over the table, with enough of each class however rare it is."""
    if table.rows <= SAMPLE_ROWS:
        return np.arange(table.rows)
    random = np.random.default_rng(0)
    rows = random.choice(table.rows, SAMPLE_ROWS, replace=False)
    if table.classes:
        enough = max(_RARE_ROWS // len(table.classes), 1)
        counts = np.bincount(table.label[rows], minlength=len(table.classes))
        rare = [np.flatnonzero(table.label == k)[:enough] for k in np.flatnonzero(counts < enough)]
        rows = np.concatenate([rows, *rare])
    return np.unique(rows)
