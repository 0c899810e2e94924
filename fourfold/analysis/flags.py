"""The flags that a row can have, each with the reason that the error tables give for it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from fourfold.analysis.conditions import holds
from fourfold.analysis.mistakes import is_wrong
from fourfold.analysis.review import Suspects
from fourfold.analysis.subject import Subject
from fourfold.data.sql_expression import columns_in, evaluate
from fourfold.data.table import Column, Table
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
    """Over the table's own columns, `outcome`, `content`, and the `written_key` of `quotes`."""
    columns: tuple[str, ...] = ()
    quotes: Column | None = None
    must_be_plain: bool = False
    """Explains errors only if it is twice as common among them, and not merely commoner."""


@dataclass(frozen=True)
class Facts:
    subject: Subject
    weak_slices: tuple[WeakSlice, ...]
    suspects: Suspects


@dataclass(frozen=True)
class Flag:
    meaning: str
    causes: Callable[[Facts], Iterator[Cause]]
    categorizes: bool = True
    of_errors: bool = False
    """Only an error can have it, so its rate among correct rows would say nothing."""


def _conflicting_label(facts: Facts) -> Iterator[Cause]:
    subject, table = facts.subject, facts.subject.table
    if not table.having("feature"):
        return
    trained_on = subject.split.training() if subject.split.held_out else subject.rows[:0]
    known = np.concatenate([subject.rows, trained_on]) if len(trained_on) else subject.rows
    ordered = subject.content[known]
    ordered.sort()
    repeated = pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).unique()
    if repeated.is_empty():
        return
    copies = known[pl.Series(subject.content).is_in(repeated.implode()).to_numpy()[known]]
    label, gap = pl.col("label"), subject.mistakes.tolerance or 0
    ends = (
        table.read(["row", "label"], copies)
        .with_columns(content=subject.content[copies])
        .lazy()
        .group_by("content")
        .agg(
            low=label.min(),
            high=label.max(),
            low_row=pl.col("row").filter(label == label.min()).min(),
            high_row=pl.col("row").filter(label == label.max()).min(),
        )
        .filter(pl.col("high") - pl.col("low") > gap)
        .collect()
    )

    def end(name: str) -> pl.Expr:
        return pl.col("content").replace_strict(ends["content"], ends[name], default=None)

    def twin(side: str) -> pl.Expr:
        shown = end(side)
        if table.classes:
            shown = pl.format('"{}"', pl.lit(pl.Series(table.classes)).gather(shown))
        return pl.format("row {} has the same input and the label {}", end(f"{side}_row"), shown)

    truth = pl.col("truth")
    up, down = end("high") - truth, truth - end("low")
    ours = {"content": subject.content[subject.rows], "truth": subject.predictions.label}
    mask = pl.DataFrame(ours).select(((up > gap) | (down > gap)).fill_null(False)).to_series()
    yield Cause(mask, pl.when(up > down).then(twin("high")).otherwise(twin("low")))


def _unseen_input(facts: Facts) -> Iterator[Cause]:
    subject, split = facts.subject, facts.subject.split
    if not subject.specs[subject.name].trains:
        return
    parts = [(split.training(), np.arange(len(subject.rows)))]
    if split.fold is not None:
        fold = split.fold[subject.rows]
        parts = [(split.training(k), np.flatnonzero(fold == k)) for k in range(split.folds)]
    for column in subject.inputs:
        if column.type == "text":
            continue
        values, unseen = subject.table.series(column.key), np.zeros(len(subject.rows), dtype=bool)
        for training, places in parts:
            seen, ours = values.gather(training), values.gather(subject.rows[places])
            if column.type == "category":
                new = ~ours.is_in(seen.unique().implode())
            elif seen.null_count() == len(seen):
                new = ours.is_not_null()
            else:
                new = (ours < seen.min()) | (ours > seen.max())
            unseen[places] = new.fill_null(False).to_numpy()
        cell = _one_line(pl.col(column.written_key))
        if column.type == "category":
            reason = f'{column.name} "' + cell + '" never appears in training'
        else:
            reason = f"{column.name} " + cell + " is outside the range seen in training"
        yield Cause(pl.Series(unseen), reason, (column.name,), column)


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
