"""What the charts of a regression model show, from its stored predictions."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from fourfold.metrics.predictions import Array
from fourfold.records.digits import digits

MOST_POINTS = 800
BINS = 31
"""Odd, so that misses that are all the same fall into one bar."""
SIZES = 10
TAIL = 0.005
"""The share of the misses at each end that the outermost bars take in."""
ROUNDING = 1e-9
"""Misses that differ by less than this share of their size are all the same."""


@dataclass(frozen=True)
class Size:
    """The rows whose actual value lies in one range."""

    name: str
    mae: float
    bias: float


@dataclass(frozen=True)
class Residuals:
    rows: int
    points: list[tuple[float, float]]
    """Actual and predicted values of a sample of the rows."""
    edges: list[float]
    counts: list[int]
    sizes: list[Size]


def residuals(path: Path, held_out: bool, with_points: bool) -> Residuals:
    stored = pl.scan_parquet(path, glob=False)
    tuning = stored.filter(pl.col("split") == "validation") if held_out else stored
    frame = tuning.select("label", "prediction").cast(pl.Float64).collect()
    actual = frame["label"].to_numpy()
    miss = frame["prediction"].to_numpy() - actual
    counts, edges = _histogram(miss)
    limits = np.unique(np.quantile(actual, np.linspace(0, 1, SIZES + 1)[1:-1]))
    by_size = (
        pl.DataFrame({"size": limits.searchsorted(actual), "actual": actual, "miss": miss})
        .group_by("size")
        .agg(
            low=pl.min("actual"),
            high=pl.max("actual"),
            mae=pl.col("miss").abs().mean(),
            bias=pl.mean("miss"),
        )
        .sort("size")
    )
    sizes = [
        Size(" to ".join(dict.fromkeys((digits(low), digits(high)))), mae, bias)
        for _, low, high, mae, bias in by_size.rows()
    ]
    sample = frame.sample(min(MOST_POINTS * with_points, frame.height), seed=0)
    points = sample.select(pl.all().round_sig_figs(6)).rows()
    return Residuals(frame.height, points, edges.tolist(), counts.tolist(), sizes)


def _histogram(miss: Array) -> tuple[Array, Array]:
    low, high = np.quantile(miss, [TAIL, 1 - TAIL])
    if math.isclose(low, high, rel_tol=ROUNDING):
        # There are too few numbers between the two to make bars of.
        reach = abs(low) / 2 or 1.0
        low, high = low - reach, high + reach
    return np.histogram(miss.clip(low, high), BINS, (low, high))
