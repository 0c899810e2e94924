"""Whether one column is the target in other words."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fourfold.data.table import Positions

Numbers = NDArray[np.float64]

ROWS_OFF = 0.02
"""The share of all rows that may break a relation."""
UNUSUAL_ROWS_OFF = 0.1
"""The same, against the rows outside the commonest class: a constant fits a rare class well."""
LEAST_ROWS, LEAST_UNUSUAL_ROWS = 30, 10
"""Fewer rows than these can obey a relation by chance."""
EXACT_BELOW = 100
"""In a table this small, a merely strong feature may well be off on just one row."""

_ROWS_PER_VALUE = 5
_FEW_LEVELS = 20
_LEAST_STEPS, _STEPS_OFF = 100, 0.05
_HINT_ROWS_OFF = 0.005
_NEAR_CUT, _LEAST_NEAR_CUT = 0.25, 20


@dataclass(frozen=True)
class Relation:
    kind: str
    """Completes "the target is ... COLUMN"."""
    certain: bool


@dataclass(frozen=True)
class Target:
    values: Numbers
    codes: Positions
    """Numbers the distinct values."""
    has_levels: bool
    """Classes, or so few numbers that they can be treated as classes."""

    @classmethod
    def of(cls, label: NDArray[np.generic], is_class: bool) -> "Target":
        distinct, codes = np.unique(label, return_inverse=True)
        return cls(label.astype(np.float64), codes, is_class or len(distinct) <= _FEW_LEVELS)


def relation(values: pl.Series, target: Target) -> Relation | None:
    """The firmest relation between a column and the target, if there is one."""
    present = values.is_not_null().to_numpy()
    found: list[Relation | None] = []
    if not present.all() and (gaps := _mapping(present.astype(np.intp), target.codes)):
        found.append(Relation("told by the empty cells of", gaps.certain))
    if present.mean() >= 0.5:
        values, codes = values.drop_nulls(), target.codes[present]
        ranks = values.rank("dense").to_numpy().astype(np.intp)
        if ranks.max() * _ROWS_PER_VALUE <= len(values):
            found.append(_mapping(ranks, codes))
        if target.has_levels:
            found.append(_filler(ranks, codes))
        if values.dtype.is_numeric():
            numbers = values.cast(pl.Float64).to_numpy()
            found.append(_monotone(numbers, target.values[present]))
            if target.has_levels:
                found.append(_cut(numbers, codes))
    return max(filter(None, found), key=lambda one: one.certain, default=None)


def few_off(off: int, codes: Positions, share: float = ROWS_OFF) -> bool:
    """Whether so few rows break a relation that it still gives these labels away."""
    unusual = len(codes) - int(np.bincount(codes).max())
    enough = len(codes) >= LEAST_ROWS and unusual >= LEAST_UNUSUAL_ROWS
    most = min(share * max(len(codes) - EXACT_BELOW, 0), UNUSUAL_ROWS_OFF * unusual)
    return enough and off <= most


def _mapping(feature: Positions, codes: Positions) -> Relation | None:
    """Each value of the feature goes with one label; if each label also has one value, a copy."""
    width = int(codes.max()) + 1
    pairs, counts = np.unique(feature * width + codes, return_counts=True)

    def off(by: Positions) -> int:
        commonest = np.zeros(by.max() + 1, dtype=np.int64)
        np.maximum.at(commonest, by, counts)
        return len(codes) - int(commonest.sum())

    if not few_off(wrong := off(pairs // width), codes):
        return None
    if few_off(off(pairs % width), feature):
        return Relation("a copy or a recoding of", certain=True)
    return _hint(wrong, codes)


def _filler(feature: Positions, codes: Positions) -> Relation | None:
    """One value, such as a refund of 0 or the reason "none", fills one class and only that."""
    usual = feature == np.bincount(feature).argmax()
    found = _mapping(usual.astype(np.intp), codes)
    return Relation("told by one value of", certain=True) if found and found.certain else None


def _hint(off: int, codes: Positions) -> Relation | None:
    """What an easy table shows as well as a leak."""
    if few_off(off, codes, _HINT_ROWS_OFF):
        return Relation("almost fully determined by", certain=False)
    return None


def _monotone(feature: Numbers, target: Numbers) -> Relation | None:
    """From each value of the feature to the next, the target only rises or only falls."""
    order = np.argsort(feature)
    feature, target = feature[order], target[order]
    starts = np.flatnonzero(np.concatenate([[True], feature[1:] != feature[:-1]]))
    low, high = np.minimum.reduceat(target, starts), np.maximum.reduceat(target, starts)
    steps = np.count_nonzero((low[1:] != high[:-1]) | (high[1:] != low[:-1]))
    against = min(np.count_nonzero(low[1:] < high[:-1]), np.count_nonzero(high[1:] > low[:-1]))
    if steps < _FEW_LEVELS or against > _STEPS_OFF * steps:
        return None
    # In a short table, any two things that grow with time rise together.
    certain = steps >= _LEAST_STEPS or (steps >= LEAST_ROWS and np.array_equal(feature, target))
    return Relation("a copy or a monotone recoding of", certain=bool(certain))


def _cut(feature: Numbers, codes: Positions) -> Relation | None:
    """The classes are ranges of the feature, as `late` is `delay > 15`.

    A feature that is merely strong has mixed classes near a cut, or hardly any rows there.
    """
    order = np.argsort(codes, kind="stable")
    starts = np.flatnonzero(np.diff(codes[order])) + 1
    classes = [np.sort(values) for values in np.split(feature[order], starts)]
    classes.sort(key=lambda values: values[len(values) // 2])
    off = near_off = near_below = near_above = 0
    for lower, upper in pairwise(classes):
        cuts = np.unique(upper)
        wrong = len(lower) - np.searchsorted(lower, cuts) + np.searchsorted(upper, cuts)
        off += int(wrong.min())
        if not few_off(off, codes):
            return None
        cut = cuts[wrong.argmin()]
        if not len(below := lower[lower < cut]):
            return None
        reach = _NEAR_CUT * min(spread(lower), spread(upper))
        # On a scale of whole numbers, the nearest rows below a cut are a whole step away.
        step = np.diff(np.unique(np.concatenate([below, cuts]))).min()
        start, end = cut - 1.5 * step - reach, cut + reach
        near_below += _within(below, start, cut)
        near_above += _within(upper, cut, end)
        near_off += _within(lower, cut, end) + _within(upper[upper < cut], start, cut)
    crowded = min(near_below, near_above) >= _LEAST_NEAR_CUT
    if crowded and near_off <= ROWS_OFF * (near_below + near_above):
        return Relation("made by a cut-off on", certain=True)
    return _hint(off, codes)


def _within(values: Numbers, start: float, end: float) -> int:
    return int(np.count_nonzero((values >= start) & (values <= end)))


def spread(values: Numbers) -> float:
    """The interquartile range, which a few wild values cannot stretch."""
    low, high = np.quantile(values, [0.25, 0.75], method="nearest")
    return float(high - low)
