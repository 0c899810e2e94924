"""Cuts and blocks along the time column. Rows with one time are never parted."""

import math

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fourfold.data.sides import TEST, TRAIN, VALIDATION
from fourfold.data.table import Table

Times = NDArray[np.int64]

# More blocks steady an interval; longer blocks hold more of what neighbouring rows share.
LEAST_BLOCKS, MOST_BLOCKS = 15, 30
USABLE_BLOCKS = 5
UNKNOWN = np.iinfo(np.int64).min
"""A missing time counts as the earliest, so that it never reaches the test rows."""


def time_ticks(table: Table) -> Times | None:
    """The time column as integers in the same order, or None if there is none."""
    if not (columns := table.having("time")):
        return None
    values = pl.col(columns[0].key)
    ticks = values.dt.epoch("us") if columns[0].type == "time" else values.rank("dense")
    return (
        table.frame.select(ticks.cast(pl.Int64).fill_null(UNKNOWN)).collect().to_series().to_numpy()
    )


def latest(times: Times, among: NDArray[np.bool_], rows: float, spare: int) -> NDArray[np.bool_]:
    """About this many of the latest rows, leaving at least `spare` earlier times."""
    distinct, counts = np.unique(times[among], return_counts=True)
    if len(distinct) <= spare:
        return np.zeros_like(among)
    from_here_on = np.cumsum(counts[::-1])[::-1]
    cut = distinct[spare + np.argmin(np.abs(from_here_on[spare:] - rows))]
    return among & (times >= cut)


def time_blocks(times: Times, side: NDArray[np.int8]) -> NDArray[np.int8] | None:
    """Stretches of about equal rows, within each side. None if the times are too few."""
    block = np.zeros(len(times), dtype=np.int8)
    used = 0
    for one in (TRAIN, VALIDATION, TEST):
        here = side == one
        if not here.any():
            continue
        starts = _block_starts(times[here])
        if one != TRAIN and len(starts) < USABLE_BLOCKS:
            return None
        block[here] = used
        for start in starts[1:]:
            block += here & (times >= start)
        used += len(starts)
    return block


def _block_starts(times: Times) -> Times:
    """Sorts `times` in place."""
    times.sort()
    count = min(max(math.isqrt(len(times)), LEAST_BLOCKS), MOST_BLOCKS)
    return np.unique(times[np.arange(count) * len(times) // count])
