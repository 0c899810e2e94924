"""Random-looking choices of rows that depend on what the rows hold, never on their order."""

from itertools import count

import numpy as np
import polars as pl

from fourfold.data.hashing import mix
from fourfold.data.table import STRETCH_ROWS, Column, Positions, Table
from fourfold.metrics.predictions import Array, Predictions

_DRAWS = 2**64
_LEADING_BITS = 4


def fingerprints(table: Table, columns: tuple[Column, ...]) -> Array:
    """A number per row of the table, equal for rows that are equal in these columns.

    Nothing stored depends on it, so Polars' hash will do, and it streams.
    """
    if not columns:
        return np.zeros(table.rows, dtype=np.uint64)
    cells = pl.struct(pl.col(column.key).alias(str(i)) for i, column in enumerate(columns))
    return table.series(cells.hash()).to_numpy()


def draw(content: Array, predictions: Predictions) -> Array:
    """A uniform 64-bit number per row. Copies share theirs, unless most rows are copies."""
    series = pl.Series(content)
    if 2 * series.approx_n_unique() >= len(content):  # type: ignore[operator]
        return content
    # Rows that tie here are alike to the search, so it matters not which gets which number.
    keys = {"content": series, "label": predictions.label, "prediction": predictions.prediction}
    if predictions.score is not None:
        keys["score"] = predictions.score.reshape(len(content), -1)[:, 0]
    if predictions.weight is not None:
        keys["weight"] = predictions.weight
    parts = pl.DataFrame(keys).iter_slices(STRETCH_ROWS)
    draws = np.empty_like(content)
    for start, part in zip(count(0, STRETCH_ROWS), parts):
        draws[start : start + len(part)] = part.select(pl.struct(pl.all()).hash()).to_series()
    return _by_rank(draws)


def _by_rank(hashes: Array) -> Array:
    """Replaces each hash by a number that its rank gives, ranking a few at a time."""
    leading, ranked = np.empty(len(hashes), dtype=np.uint8), 1
    np.right_shift(hashes, 64 - _LEADING_BITS, out=leading, casting="unsafe")
    for bits in range(2**_LEADING_BITS):
        some = np.flatnonzero(leading == bits)
        some = some[hashes[some].argsort(kind="stable")]
        hashes[some] = mix(np.arange(ranked, ranked + len(some), dtype=np.uint64))
        ranked += len(some)
    return hashes


def sample(draws: Array, about: int) -> Positions:
    """About so many of the rows, or all of them."""
    if about >= len(draws):
        return np.arange(len(draws))
    return np.flatnonzero(draws < np.uint64(_DRAWS * about // len(draws)))


def first_half(draws: Array) -> Array:
    """A mask of about half the rows. Rows with equal draws stay together."""
    return np.asarray(mix(draws) & np.uint64(1) == 0)
