"""Categories as features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fourfold.metrics.predictions import Array
from fourfold.models.layout import Layout
from fourfold.models.lesson import Matrix, Truth
from fourfold.models.numbers import one_hot

STAND_INS = 8
"""A category that training never saw is scored as the mean over this many known ones."""
_MOST_ONE_HOT = 400
_ALWAYS_RANKED = 16
_ROWS_TO_RANK = 300
"""Ranking categories by their own rows' labels is safe with this many rows in each."""
_MOST_DIRECTIONS = 16
_PRIOR_ROWS = 20
"""A category's mean label is shrunk as if it also had this many average rows."""
_FOLDS = 5


@dataclass(frozen=True)
class Category:
    levels: tuple[str | None, ...]
    """In the order of their mean labels. None is the missing value."""
    stand_ins: tuple[int, ...]
    values: Array | None
    """A row of features for each level; None for a column per level."""

    @classmethod
    def fit(cls, values: pl.Series, truth: Truth, layout: Layout) -> tuple["Category", Matrix]:
        """The encoder, and the features of the training rows."""
        names = values.unique().sort()
        codes = _codes(values, names)
        signal = _signal(codes, len(names), truth)
        means = _means(codes, len(names), signal, truth.weight)
        order = np.argsort(means[:, 0], kind="stable")
        levels = tuple(names[order])
        stand_ins = _stand_ins(np.bincount(codes, truth.weight)[order])
        most = _MOST_ONE_HOT if layout.additive else max(_ALWAYS_RANKED, len(codes) / _ROWS_TO_RANK)
        if len(levels) <= most:
            ranks = None if layout.additive else np.arange(len(levels), dtype=float)[:, None]
            category = cls(levels, stand_ins, ranks)
            return category, category.encode(np.argsort(order)[codes])
        # A row's own label must not be in its feature, or the learner would trust it too much.
        block = np.zeros_like(signal)
        for held in truth.folds(_FOLDS, seed=0):
            block[held] = _means(codes, len(names), signal, truth.weight * ~held)[codes[held]]
        return cls(levels, stand_ins, means[order]), block

    @cached_property
    def _names(self) -> pl.Series:
        return pl.Series(self.levels, dtype=pl.String)

    def codes(self, values: pl.Series) -> Array:
        """Each value's place among the levels, or -1."""
        codes = _codes(values, self._names).copy()
        if (unseen := codes < 0).any():
            codes[unseen] = _codes(_respelt(values.filter(unseen)), _respelt(self._names))
        return codes

    def encode(self, codes: Array, stand_in: int = 0) -> Matrix:
        codes = np.where(codes < 0, self.stand_ins[stand_in], codes)
        return one_hot(codes, len(self.levels)) if self.values is None else self.values[codes]


def _codes(values: pl.Series, names: pl.Series) -> Array:
    known = names.to_frame("name").with_row_index("code").unique("name", keep="first")
    found = values.to_frame("name").join(
        known, on="name", how="left", nulls_equal=True, maintain_order="left"
    )
    return found["code"].cast(pl.Int32).fill_null(-1).to_numpy()


def _respelt(values: pl.Series) -> pl.Series:
    """Programs write one flag as true, True and TRUE, and one code as 7 and 7.0."""
    flags = {"True": "true", "TRUE": "true", "False": "false", "FALSE": "false"}
    return values.replace(flags).str.replace(r"^(-?[0-9]+)\.0$", "${1}")


def _signal(codes: Array, levels: int, truth: Truth) -> Array:
    """The labels as standardized numbers: for classes, along the ways that the levels differ."""
    signal = truth.label[:, None].astype(float)
    if truth.classes > 2:
        counts = one_hot(codes, levels).T @ one_hot(truth.label, truth.classes)
        sizes, totals = counts.sum(axis=1), counts.sum(axis=0)
        scatter = (counts.T @ counts.multiply(1 / sizes[:, None])).toarray()
        _, directions = np.linalg.eigh(scatter - np.outer(totals, totals) / len(codes))
        signal = directions[:, ::-1][:, : min(truth.classes - 1, _MOST_DIRECTIONS)][truth.label]
    signal = signal - np.average(signal, axis=0, weights=truth.weight)
    spread = signal.std(axis=0)
    return signal / np.where(spread > 0, spread, 1.0)


def _means(codes: Array, levels: int, signal: Array, weight: Array) -> Array:
    centred = signal - np.average(signal, axis=0, weights=weight)
    sums = np.column_stack([np.bincount(codes, weight * one, levels) for one in centred.T])
    return sums / (np.bincount(codes, weight, levels) + _PRIOR_ROWS)[:, None]


def _stand_ins(sizes: Array) -> tuple[int, ...]:
    """Levels in proportion to their rows, and never all the same one if there is another."""
    quantiles = (np.arange(STAND_INS) + 0.5) / STAND_INS
    chosen = np.searchsorted(np.cumsum(sizes) / sizes.sum(), quantiles)
    if chosen[0] == chosen[-1] and len(sizes) > 1:
        chosen[-1] = np.argsort(-sizes, kind="stable")[1]
    return tuple(chosen.tolist())
