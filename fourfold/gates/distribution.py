"""The shares of a column's values in a few bins. No text of the rows is kept."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl
from xxhash import xxh3_64_hexdigest

from fourfold.records.table import ColumnType

BINS = 10
MOST_CATEGORIES = 30
LEAST_ROWS, LEAST_SHARE = 10, 0.005
"""Rarer categories share one bin: they look common in one sample by luck."""
_NAMED = 2_000
"""Categories beyond this many are too rare to be worth looking up."""


@dataclass(frozen=True, kw_only=True)
class Distribution:
    of: Literal["number", "category", "length", "presence"]
    edges: tuple[float, ...] = ()
    """Of numbers, and of the lengths of text: each bin holds what is at most its edge."""
    categories: tuple[str, ...] = ()
    """The XXH3 hash of each common category."""
    shares: tuple[float, ...] = ()
    """One per edge or category, then one for the other values, then one for missing values."""
    median: float | None = None
    varies: bool = False
    """Whether there are two different values, missing ones apart."""

    @property
    def missing(self) -> float:
        return self.shares[-1]


MEASURED: dict[ColumnType, Literal["number", "category", "length", "presence"]] = {
    "number": "number",
    "category": "category",
    "text": "length",
    # Times move on by nature, so only their absence is news.
    "time": "presence",
}


def describe(values: pl.Series, kind: ColumnType) -> Distribution:
    bins = Distribution(of=MEASURED[kind])
    if bins.of == "category":
        least = max(LEAST_ROWS, LEAST_SHARE * len(values))
        common = [key for key, (_, rows) in named_categories(values).items() if rows >= least]
        bins = replace(bins, categories=tuple(common[:MOST_CATEGORIES]))
    elif bins.of != "presence":
        bins = replace(bins, edges=_edges(_numbers(values, bins)))
    return in_bins(values, bins)


def in_bins(values: pl.Series, bins: Distribution) -> Distribution:
    """These values, counted in the bins of another distribution."""
    present, median = len(values) - values.null_count(), None
    counts: list[int] = []
    if bins.of == "category":
        found = named_categories(values)
        counts = [found[key][1] if key in found else 0 for key in bins.categories]
    elif bins.of != "presence":
        numbers = _numbers(values, bins)
        counts = np.diff(numbers.searchsorted(bins.edges, side="right"), prepend=0).tolist()
        median = float(numbers[len(numbers) // 2]) if len(numbers) else None
    counts += [present - sum(counts), values.null_count()]
    shares = tuple(count / len(values) for count in counts)
    return replace(bins, shares=shares, median=median, varies=values.min() != values.max())


def named_categories(values: pl.Series) -> dict[str, tuple[str, int]]:
    """Each category's text and rows by its hash, the commonest first."""
    counted = values.cast(pl.String).drop_nulls().alias("text").value_counts(name="rows")
    commonest = counted.sort("rows", "text", descending=[True, False]).head(_NAMED)
    return {xxh3_64_hexdigest(text.encode()): (text, rows) for text, rows in commonest.iter_rows()}


def _numbers(values: pl.Series, bins: Distribution) -> np.ndarray:
    """Sorted, and as precise as Float32, so that a file's format moves no value over an edge."""
    numbers = values.cast(pl.String).str.len_chars() if bins.of == "length" else values
    exact = numbers.drop_nulls().cast(pl.Float64).to_numpy()
    with np.errstate(over="ignore"):
        narrow = exact.astype(np.float32)
    return np.sort(np.where(np.isfinite(narrow), narrow, exact))


def _edges(numbers: np.ndarray) -> tuple[float, ...]:
    """The deciles. A value that fills a whole bin gets one to itself."""
    if not len(numbers):
        return ()
    deciles = numbers[np.linspace(0, len(numbers) - 1, BINS + 1).astype(int)]
    heavy = deciles[1:][deciles[1:] == deciles[:-1]].tolist()
    just_below = [math.nextafter(edge, -math.inf) for edge in heavy]
    return tuple(sorted({*deciles[1:-1].tolist(), *heavy, *just_below}))
