"""Seeded resamples and folds that depend on what the rows hold, never on their order."""

from collections.abc import Iterable, Iterator

import numpy as np

from fourfold.data.hashing import mix
from fourfold.stats.segments import Array
from fourfold.stats.variance import Units

RESAMPLES = 400
MOST_ROWS = 20_000
"""A resample of a larger table draws about this many rows."""
_FEWEST_UNITS = 30


def fingerprints(columns: Iterable[Array]) -> Array:
    """One integer per row, equal for equal rows."""
    mixed = np.zeros(1, dtype=np.uint64)
    for column in columns:
        for part in column.reshape(len(column), -1).T:
            mixed = mix(mixed ^ part.astype(np.float64).view(np.uint64))
    return mixed


def _in_content_order(prints: Array, clusters: Units | None) -> Array:
    """Rows, or else clusters, sorted by their content."""
    if clusters is not None:
        sums = np.zeros(clusters.count.item(), dtype=np.uint64)
        np.add.at(sums, clusters.code, prints)
        prints = sums
    return np.argsort(prints)


def drawn_share(rows: int, clusters: Units | None) -> float:
    """The size of a resample as a share of the whole; its variance is larger by that much."""
    units = rows if clusters is None else clusters.count.item()
    return min(units, max(_FEWEST_UNITS, units * MOST_ROWS // rows)) / units


def resamples(prints: Array, clusters: Units | None) -> Iterator[Array]:
    """The positions of each resample's rows, drawn with replacement and with clusters whole."""
    units = _in_content_order(prints, clusters)
    draws = round(len(units) * drawn_share(len(prints), clusters))
    random = np.random.default_rng(0)
    picks = (units[random.integers(len(units), size=draws)] for _ in range(RESAMPLES))
    if clusters is None:
        yield from picks
        return
    rows, sizes = np.lexsort((prints, clusters.code)), np.bincount(clusters.code)
    ends = np.cumsum(sizes)
    for pick in picks:
        filled = np.cumsum(sizes[pick])
        yield rows[np.repeat(ends[pick] - filled, sizes[pick]) + np.arange(filled[-1])]


def deal(prints: Array, label: Array, clusters: Units | None, folds: int) -> Array:
    """A fold for each row: clusters whole, or else with every class spread evenly."""
    units = _in_content_order(prints, clusters)
    np.random.default_rng(0).shuffle(units)
    if clusters is None:
        units = units[np.argsort(label[units], kind="stable")]
    fold = np.empty(len(units), dtype=np.int8)
    for k in range(folds):
        fold[units[k::folds]] = k
    return fold if clusters is None else fold[clusters.code]
