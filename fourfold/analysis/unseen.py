"""Inputs unlike any that a model was trained on. A missing value is never one."""

from collections.abc import Callable, Iterator

import numpy as np
import polars as pl

from fourfold.analysis.subject import Subject
from fourfold.data.table import Column, Positions
from fourfold.metrics.predictions import Array

Novelty = Callable[[Positions, Positions], Array]
"""From the training rows and some other rows, to a mask of those others."""


def find_unseen(subject: Subject) -> Iterator[tuple[Column, Array]]:
    """A mask of the subject's places for each input but texts. Each fold has its own training."""
    split = subject.split
    parts = [(split.training(), np.arange(len(subject.rows)))]
    if split.fold is not None:
        fold = split.fold[subject.rows]
        parts = [(split.training(k), np.flatnonzero(fold == k)) for k in range(split.folds)]
    for column in subject.inputs:
        if column.type == "text":
            continue
        values, unseen = subject.table.series(column.key), np.zeros(len(subject.rows), dtype=bool)
        is_new = _new_category(values) if column.type == "category" else _out_of_range(values)
        for training, places in parts:
            unseen[places] = is_new(training, subject.rows[places])
        yield column, unseen


def _new_category(values: pl.Series) -> Novelty:
    levels = values.drop_nulls().unique()
    codes = values.cast(pl.Enum(levels)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()

    def is_new(training: Positions, rows: Positions) -> Array:
        absent = np.ones(len(levels) + 1, dtype=bool)
        absent[codes[training]] = absent[-1] = False
        return absent[codes[rows]]

    return is_new


def _out_of_range(values: pl.Series) -> Novelty:
    numbers = values.to_physical().cast(pl.Float64).to_numpy()

    def is_new(training: Positions, rows: Positions) -> Array:
        seen, ours = numbers[training], numbers[rows]
        low, high = np.fmin.reduce(seen, initial=np.inf), np.fmax.reduce(seen, initial=-np.inf)
        return (ours < low) | (ours > high)

    return is_new
