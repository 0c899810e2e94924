"""The shares of a column's values in a few bins. No text of the rows is kept."""

import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import polars as pl
from xxhash import xxh3_64_hexdigest

from fourfold.metrics.predictions import Array
from fourfold.records.table import ColumnType
from fourfold.stats.cached import cached

BINS = 10
MOST_CATEGORIES = 30
LEAST_ROWS, LEAST_SHARE = 10, 0.005
"""Rarer categories share one bin: they look common in one sample by luck."""
_NAMED = 2_000
"""Categories beyond this many are too rare to be worth looking up."""


Measure = Literal["number", "category", "length", "presence"]


@dataclass(frozen=True, kw_only=True)
class Distribution:
    of: Measure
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


MEASURED: dict[ColumnType, Measure] = {
    "number": "number",
    "category": "category",
    "text": "length",
    # Times move on by nature, so only their absence is news.
    "time": "presence",
}


@dataclass(frozen=True)
class Values:
    """A column's values, sorted or counted when that is first needed."""

    series: pl.Series

    @cached
    def categories(self) -> dict[str, tuple[str, int]]:
        """Each category's text and rows by its hash, the commonest first."""
        texts = pl.LazyFrame({"text": self.series.cast(pl.String)}).drop_nulls()
        counted = texts.group_by("text").len().sort("len", "text", descending=[True, False])
        commonest = counted.head(_NAMED).collect().iter_rows()
        return {xxh3_64_hexdigest(text.encode()): (text, rows) for text, rows in commonest}

    @cached
    def numbers(self) -> Array:
        """Or the lengths of texts. Sorted.

        They are as precise as Float32, so that a file's format moves no value over an edge.
        """
        numbers = self.series.str.len_chars() if self.series.dtype == pl.String else self.series
        exact = numbers.cast(pl.Float64).to_numpy()
        with np.errstate(over="ignore"):
            narrow = exact.astype(np.float32)
        return np.sort(np.where(np.isfinite(narrow), narrow, exact))[: numbers.count()]


def describe(values: Values, kind: ColumnType) -> Distribution:
    bins = Distribution(of=MEASURED[kind])
    if bins.of == "category":
        least = max(LEAST_ROWS, LEAST_SHARE * len(values.series))
        common = [key for key, (_, rows) in values.categories.items() if rows >= least]
        bins = replace(bins, categories=tuple(common[:MOST_CATEGORIES]))
    elif bins.of != "presence":
        bins = replace(bins, edges=_edges(values.numbers))
    return in_bins(values, bins)


def in_bins(values: Values, bins: Distribution) -> Distribution:
    """These values, counted in the bins of another distribution."""
    series, median = values.series, None
    if bins.of == "category":
        counts = [values.categories.get(key, ("", 0))[1] for key in bins.categories]
    elif bins.of != "presence" and series.count():
        numbers = values.numbers
        counts = np.diff(numbers.searchsorted(bins.edges, side="right"), prepend=0).tolist()
        median = float(numbers[len(numbers) // 2])
    else:
        counts = [0] * len(bins.edges)
    counts += [series.count() - sum(counts), series.null_count()]
    shares = tuple(count / len(series) for count in counts)
    return replace(bins, shares=shares, median=median, varies=series.min() != series.max())


def _edges(numbers: Array) -> tuple[float, ...]:
    """The deciles. A value that fills a whole bin gets one to itself."""
    if not len(numbers):
        return ()
    deciles = numbers[np.linspace(0, len(numbers) - 1, BINS + 1).astype(int)]
    heavy = deciles[1:][deciles[1:] == deciles[:-1]].tolist()
    just_below = [math.nextafter(edge, -math.inf) for edge in heavy]
    return tuple(sorted({*deciles[1:-1].tolist(), *heavy, *just_below}))
