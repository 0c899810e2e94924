"""The flags that a row can have, each with the reason that the error tables give for it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from fourfold.analysis.conditions import holds
from fourfold.analysis.mistakes import is_wrong
from fourfold.analysis.review import Suspects
from fourfold.analysis.subject import Subject
from fourfold.analysis.twins import NO_TWIN
from fourfold.analysis.unseen import find_unseen
from fourfold.data.sql_expression import columns_in, evaluate
from fourfold.data.table import Column, Positions, Table
from fourfold.faults import ConfigError
from fourfold.metrics.predictions import Array
from fourfold.records.diagnosis import WeakSlice

OTHER = "other"
_LONGEST_VALUE = 60


@dataclass(frozen=True)
class Cause:
    """One way to earn a flag, such as a missing value in one column."""

    mask: pl.Series
    reason: pl.Expr
    """Over the columns `outcome`, which is what the model said in words, and `detail`."""
    columns: tuple[str, ...] = ()
    detail: Callable[[Positions], pl.Series] | None = None
    """Called only for the places whose reason this is."""
    must_be_plain: bool = False
    """Explains errors only if it is twice as common among them, and not merely commoner."""


@dataclass(frozen=True)
class Facts:
    subject: Subject
    weak_slices: tuple[WeakSlice, ...]
    suspects: Suspects
    twins: Array | None


@dataclass(frozen=True)
class Flag:
    meaning: str
    causes: Callable[[Facts], Iterator[Cause]]
    categorizes: bool = True
    of_errors: bool = False
    """Only an error can have it, so its rate among correct rows would say nothing."""


def _conflicting_label(facts: Facts) -> Iterator[Cause]:
    if (twins := facts.twins) is None:
        return
    table, label = facts.subject.table, pl.col("label")
    if table.classes:
        label = pl.format('"{}"', pl.lit(pl.Series(table.classes)).gather(label))
    words = pl.format("row {} has the same input and the label {}", "row", label)

    def detail(places: Positions) -> pl.Series:
        return table.read(["row", "label"], twins[places]).select(words).to_series()

    yield Cause(pl.Series(twins != NO_TWIN), pl.col("detail"), detail=detail)


def _unseen_input(facts: Facts) -> Iterator[Cause]:
    subject = facts.subject
    if not subject.specs[subject.name].trains:
        return
    for column, unseen in find_unseen(subject):
        cell = _one_line(pl.col("detail"))
        if column.type == "category":
            reason = f'{column.name} "' + cell + '" never appears in training'
        else:
            reason = f"{column.name} " + cell + " is outside the range seen in training"
        yield Cause(pl.Series(unseen), reason, (column.name,), partial(_cells, subject, column))


def _cells(subject: Subject, column: Column, places: Positions) -> pl.Series:
    return subject.table.series(column.written_key, subject.rows[places])


def _missing_input(facts: Facts) -> Iterator[Cause]:
    subject = facts.subject
    empty = subject.table.read(pl.col(c.key).is_null() for c in subject.inputs)
    for column, mask in zip(subject.inputs, empty, strict=True):
        if mask.any():
            yield Cause(subject.own(mask), pl.lit(f"{column.name} is missing"), (column.name,))


def _weak_slice(facts: Facts) -> Iterator[Cause]:
    tests = [holds(one.conditions).alias(str(i)) for i, one in enumerate(facts.weak_slices)]
    masks = facts.subject.table.read(tests)
    for one, mask in zip(facts.weak_slices, masks, strict=True):
        verdict = "the model is off" if one.kind == "wrong" else "rows are hard"
        reason = f"{verdict} where {one.rule}; " + pl.col("outcome")
        yield Cause(facts.subject.own(mask), reason, one.columns, must_be_plain=one.kind == "hard")


def _borderline(facts: Facts) -> Iterator[Cause]:
    yield from _plain(facts.subject.mistakes.borderline, "a close call: " + pl.col("outcome"))


def _confident(facts: Facts) -> Iterator[Cause]:
    yield from _plain(facts.subject.mistakes.confident, "far off: " + pl.col("outcome"))


def _suspected_mislabel(facts: Facts) -> Iterator[Cause]:
    mask = np.zeros(len(facts.subject.rows), dtype=bool)
    mask[facts.suspects.places] = True
    yield from _plain(mask, pl.col("outcome"))


def _every_model(facts: Facts) -> Iterator[Cause]:
    models, tolerance = facts.subject.models, facts.subject.config.tolerance
    if len(models) > 1:
        missed = np.logical_and.reduce([is_wrong(one, tolerance) for one in models.values()])
        yield from _plain(missed, pl.col("outcome"))


def _plain(mask: Array | None, reason: pl.Expr) -> Iterator[Cause]:
    if mask is not None:
        yield Cause(pl.Series(mask), reason)


def _one_line(cell: pl.Expr) -> pl.Expr:
    return cell.cast(pl.String).str.replace_all(r"\s+", " ").str.head(_LONGEST_VALUE)


FLAGS = {
    "conflicting_label": Flag("The same input appears with another label.", _conflicting_label),
    "unseen_input": Flag("A category or a range is absent from training.", _unseen_input),
    "missing_input": Flag("An input is missing.", _missing_input),
    "weak_slice": Flag("The row is in a weak slice.", _weak_slice),
    "borderline": Flag("A slightly different output would have been right.", _borderline),
    "confident": Flag("The model was far on the wrong side.", _confident, of_errors=True),
    "suspected_mislabel": Flag(
        "Two families of models dispute the label.", _suspected_mislabel, categorizes=False
    ),
    "every_model": Flag(
        "Every model gets the row wrong.", _every_model, categorizes=False, of_errors=True
    ),
}
"""In the order in which they become a row's category."""


def own_flag(name: str, condition: str) -> Flag:
    def causes(facts: Facts) -> Iterator[Cause]:
        mask = facts.subject.own(own_category(name, condition, facts.subject.table))
        yield Cause(mask, f"{' '.join(condition.split())}; " + pl.col("outcome"))

    return Flag(condition, causes)


def own_category(name: str, condition: str, table: Table) -> pl.Series:
    """Which rows of the table meet a user's condition."""
    key = f"errors.categories.{name}"
    if name in (*FLAGS, OTHER) or ";" in name or not name.strip():
        raise ConfigError(
            f"{key}: choose another name. It must not be empty, hold a semicolon, or be one of "
            f"{', '.join([*FLAGS, OTHER])}."
        )
    columns_in(condition, table, key)
    mask = evaluate(condition, table, key)
    if mask.dtype != pl.Boolean or len(mask) != table.rows:
        raise ConfigError(f"{key}: {condition} must be true or false for each row, as x > 0 is.")
    return mask.fill_null(False)
