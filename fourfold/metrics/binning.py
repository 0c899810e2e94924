"""A slice column's many numbers cut into bins, and its times into periods."""

from itertools import pairwise

import numpy as np
import polars as pl

from fourfold.metrics.predictions import Array

MISSING = "(missing)"
_MOST_UNBINNED = 31
"""So that hours and days of the month stay as they are."""
_BINS = 10
_EDGE_DIGITS = 3
_PERIODS = {
    "1h": "%Y-%m-%d %H:00",
    "1d": "%Y-%m-%d",
    "1w": "%G-W%V",
    "1mo": "%Y-%m",
    "1q": "%Y-Q%q",
    "1y": "%Y",
}

Labels = list[str] | str | None
"""The names of the bins, or the format of the periods; None where values stand for themselves."""


def binned(series: pl.Series) -> tuple[pl.Series, Labels]:
    """The values to group by, and how to name them."""
    if series.dtype in (pl.Date, pl.Datetime):
        return _periods(series)
    if series.dtype in (pl.Categorical, pl.Boolean, pl.Null):
        return series.cast(pl.String), None
    if not series.dtype.is_float():
        return series, None
    series = series.fill_nan(None)
    if series.drop_nulls().n_unique() <= _MOST_UNBINNED:
        narrow = series.dtype == pl.Float32
        return series.cast(pl.String).cast(pl.Float64) if narrow else series, None
    edges = _edges(series.drop_nulls().to_numpy())
    texts = [_number(edge) for edge in edges]
    between = [f"{start} to under {end}" for start, end in pairwise(texts)]
    bins = pl.Series(edges, dtype=series.dtype).search_sorted(series, side="right")
    bins = pl.select(pl.when(series.is_not_null()).then(bins)).to_series()
    return bins, [f"under {texts[0]}", *between, f"{texts[-1]} or more"]


def name_of(value: object, labels: Labels) -> str:
    if value is None:
        return MISSING
    if isinstance(labels, list):
        return labels[int(str(value))]
    if labels is not None:
        return str(pl.Series([value]).dt.strftime(labels).item())
    return _number(value) if isinstance(value, float) else str(value)


def _edges(values: Array) -> list[float]:
    """Round numbers near the deciles. A value that fills several bins gets one to itself."""
    finite = values[np.isfinite(values)]
    deciles = np.quantile(finite, np.arange(1, _BINS) / _BINS, method="lower")
    edges, repeats = np.unique(deciles, return_counts=True)
    after = [finite[finite > edge].min() for edge in edges[repeats > 1] if edge < finite.max()]
    exact = sorted({float(str(edge)) for edge in (*edges, *after)})
    for count in range(_EDGE_DIGITS, np.finfo(np.float64).precision):
        if len(rounded := {float(f"{edge:.{count}g}") for edge in exact}) == len(exact):
            return sorted(rounded)
    return exact


def _periods(times: pl.Series) -> tuple[pl.Series, str]:
    """The finest period of which there are few enough."""
    times = times.cast(pl.Datetime("us")) if times.dtype == pl.Date else times
    hours = times.dt.truncate("1h").drop_nulls().unique()
    by_day = (hours == hours.dt.truncate("1d")).all()
    *periods, year = list(_PERIODS)[1 if by_day else 0 :]
    few = (period for period in periods if hours.dt.truncate(period).n_unique() <= _MOST_UNBINNED)
    period = next(few, year)
    return times.dt.truncate(period), _PERIODS[period]


def _number(value: float) -> str:
    return str(value + 0.0).removesuffix(".0")
