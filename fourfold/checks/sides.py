"""Checks on a table once it is split: what could make its test rows too easy or too few."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fourfold.checks.codes import listed, passed, skipped, warned
from fourfold.checks.copies import copies
from fourfold.data.cells import quoted
from fourfold.data.sides import TEST, TRAIN, Split
from fourfold.data.split_time import time_ticks
from fourfold.data.table import Column, Table
from fourfold.phrases import counted
from fourfold.records.checks import Check

RARE = 20
"""With fewer rows of a class, its recall is known to no better than about 20 points."""
_EXAMPLES = 3


def check_split(table: Table, split: Split, used: tuple[str, ...]) -> tuple[Check, ...]:
    """These warn; none stops a run."""
    columns = [table.column(name) for name in sorted(used)]
    return (
        *copies(table, split, columns),
        _rare_class(table, split),
        _unseen_category(table, split, columns),
        _group_overlap(table, split),
        _time_overlap(table, split),
    )


def _rare_class(table: Table, split: Split) -> Check:
    code = "rare-class"
    if not table.classes:
        return skipped(code, "A regression has no classes.")
    judged = split.side == TEST
    if table.weight is not None:
        judged &= table.weight > 0
    frame = pl.LazyFrame({"label": table.label, "judged": judged})
    counts = dict(frame.group_by("label").agg(pl.col("judged").sum()).collect().iter_rows())
    rare = sorted((counts.get(k, 0), name) for k, name in enumerate(table.classes))
    rare = [(count, name) for count, name in rare if count < RARE]
    rows = "test rows" if split.held_out else "rows"
    if not rare:
        return passed(code, f"Every class has at least {RARE} {rows}.")
    found = listed(f"{quoted(name)} ({count})" for count, name in rare)
    return warned(
        code,
        f"Under {RARE} {rows} have the label {found}, so their metrics are rough.\n"
        "Read the intervals, not the values; label more such rows, or merge classes.",
        [table.having("target")[0].name],
    )


def _unseen_category(table: Table, split: Split, columns: Sequence[Column]) -> Check:
    code = "unseen-category"
    if not (categories := [column for column in columns if column.type == "category"]):
        return skipped(code, "No model is trained on a category.")
    found = {}
    for column in categories:
        unseen = _unseen(table.series(column.key), split)
        if len(unseen):
            found[column.name] = unseen
    if not found:
        return passed(code, "Training saw every category that is scored.")
    parts = listed(
        f'"{name}" on {counted(len(unseen), "row")} (such as {_commonest(unseen)})'
        for name, unseen in sorted(found.items(), key=lambda item: -len(item[1]))
    )
    return warned(
        code,
        f"Categories that training never saw are scored in {parts}.\n"
        "The models know nothing of them. If they are many, merge rare values or drop the column.",
        found,
    )


def _unseen(values: pl.Series, split: Split) -> pl.Series:
    """The values of the scored rows whose model was fitted to no row with that value."""
    if split.fold is not None:
        frame = pl.DataFrame({"value": values, "fold": split.fold}).drop_nulls()
        return frame.filter(pl.col("fold").n_unique().over("value") == 1)["value"]
    scored = values.filter(split.side != TRAIN).drop_nulls()
    return scored.filter(~scored.is_in(values.filter(split.side == TRAIN).unique().implode()))


def _commonest(values: pl.Series) -> str:
    counts = (
        values.rename("value").value_counts().sort(["count", "value"], descending=[True, False])
    )
    return listed(map(quoted, counts["value"].head(_EXAMPLES)))


def _group_overlap(table: Table, split: Split) -> Check:
    code = "group-overlap"
    if not (groups := table.having("group")) or split.mode == "none":
        return skipped(code, "There are no groups, or no split.")
    name = groups[0].name
    part = split.side if split.fold is None else split.fold
    frame = pl.DataFrame({"group": table.series(groups[0].key), "part": part}).drop_nulls()
    sides = frame.group_by("group").agg(pl.col("part").n_unique())["part"]
    if not (shared := int((sides > 1).sum())):
        return passed(code, "Every group is on one side of the split.", [name])
    advice = (
        "To measure on new groups instead, remove data.time."
        if split.mode == "time"
        else "Put each group on one side, or remove split.column."
    )
    return warned(
        code,
        f'{shared:,} of {counted(len(sides), "group")} in "{name}" are on several sides of the '
        f"split, so the metrics hold for groups already seen, and may flatter new ones.\n{advice}",
        [name],
    )


def _time_overlap(table: Table, split: Split) -> Check:
    code = "time-overlap"
    if split.mode == "none" or (times := time_ticks(table)) is None:
        return skipped(code, "There is no time column, or no split.")
    name = table.having("time")[0].name
    if split.fold is not None:
        return warned(
            code,
            "Cross-validation trains on rows later than those it scores, which flatters a "
            "forecast.\nRemove split.folds to test on the latest rows.",
            [name],
        )
    test = split.side == TEST
    early = np.flatnonzero(test & (times <= times[~test].max()))
    if not len(early):
        return passed(code, "Every test row is later than all other rows.", [name])
    return warned(
        code,
        f"{table.where(int(early[0]))}: {len(early):,} of {counted(int(test.sum()), 'test row')} "
        f'are no later in "{name}" than a train or validation row, which flatters a forecast.\n'
        "Use split.test_from in place of split.column.",
        [name],
    )
