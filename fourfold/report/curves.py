"""The threshold slider's stops and a binary model's curves, thinned from the stored sweep."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from fourfold.metrics.predictions import Array
from fourfold.metrics.sweep import Sweep
from fourfold.records.result import ModelResult

EVEN_STOPS = 120
TOP_STOPS = 30
"""Spaced ever closer towards the highest scores, where precision moves fastest."""
BINS = 20
HEADROOM = 8
"""numpy.nan_to_num leaves the largest float for an infinite logit. Stops stay this far under it."""


@dataclass(frozen=True)
class Stop:
    threshold: float
    tp: float
    fp: float
    fn: float
    tn: float
    precision: float | None
    recall: float | None
    f1: float | None


@dataclass(frozen=True)
class Curves:
    stops: list[Stop]
    """Rising. The first flags every row and the last none; the counts are exact at each."""
    start: int
    """The stop of the model's own threshold."""
    edges: list[float]
    positives: list[float]
    """The share of the positive rows whose score lies between each two edges."""
    negatives: list[float]


def curves(path: Path, model: ModelResult) -> Curves:
    stored = pl.scan_parquet(path, glob=False)
    scores = stored.select("threshold").collect().to_series().to_numpy()
    spread = _spread(scores)
    is_probability = scores[0] >= 0 and scores[-1] <= 1
    low, high = (0.0, 1.0) if is_probability else (float(spread[0]), float(spread[-1]))
    edges = low + (high - low) * (np.arange(BINS + 1) / BINS)  # linspace gives 0.30000000000000004
    named = [point.threshold for point in model.sweep]
    named += [] if model.threshold is None else [model.threshold]
    named += (np.arange(101) / 100).tolist() if is_probability else []
    named += [float(scores[0])] if scores[0] < spread[0] else []
    thresholds = np.unique([*named, *_round_thresholds(spread)])

    sweep = _thinned(stored, scores, np.union1d(thresholds, edges))
    stops = [_stop(sweep, index) for index in sweep.thresholds.searchsorted(thresholds)]
    bins = [0, *sweep.thresholds.searchsorted(edges[1:-1]), -1]
    middle = (low + high) / 2 if model.threshold is None else model.threshold
    start = int(np.abs(thresholds - middle).argmin())
    return Curves(stops, start, edges.tolist(), _shares(sweep.tp[bins]), _shares(sweep.fp[bins]))


def _spread(scores: Array) -> Array:
    """The scores of evenly spaced ranks, and more of the highest."""
    last = len(scores) - 1
    even, top = np.linspace(0, last, EVEN_STOPS), last + 1 - np.geomspace(1, last + 1, TOP_STOPS)
    chosen = scores[np.append(even, top).round().astype(int)]
    limit = np.finfo(scores.dtype).max / HEADROOM
    return np.unique(chosen.clip(-limit, limit))


def _round_thresholds(scores: Array) -> list[float]:
    """Short numbers at or just under these scores, and one above them all."""
    chosen = [float(str(score)) for score in scores]
    gaps = np.diff(chosen).tolist() or [abs(chosen[0]) or 1.0]
    chosen.append(max(chosen[-1] + gaps[-1], float(np.nextafter(scores[-1], np.inf))))
    return [_shortened(x, gap) for x, gap in zip(chosen, [gaps[0], *gaps, gaps[-1]], strict=False)]


def _shortened(score: float, gap: float) -> float:
    place = 1 - math.floor(math.log10(gap))
    rounded = round(score, place)
    return rounded if rounded <= score else min(score, round(rounded - 10.0**-place, place))


def _thinned(stored: pl.LazyFrame, scores: Array, thresholds: Array) -> Sweep:
    """The sweep at these thresholds, in one pass over the file."""
    at = scores.searchsorted(thresholds.astype(scores.dtype))
    found = (
        stored.select("tp", "fp")
        .with_row_index()
        .filter(pl.col("index").is_in(pl.Series(at, dtype=pl.get_index_type()).implode()))
        .collect()
    )
    # Above the highest score, and in a sweep's extra entry, nothing is flagged.
    places = np.append(found["index"].to_numpy().searchsorted(at), found.height)
    tp, fp = (np.append(found[name].to_numpy(), 0)[places] for name in ("tp", "fp"))
    return Sweep(thresholds, tp, fp)


def _stop(sweep: Sweep, index: int) -> Stop:
    point = sweep.point(sweep.thresholds[index].item())
    tp, tn = sweep.tp[index].item(), sweep.fp[0].item() - point.fp
    return Stop(
        point.threshold, tp, point.fp, point.fn, tn, point.precision, point.recall, point.f1
    )


def _shares(at_or_above: Array) -> list[float]:
    return (-np.diff(at_or_above) / (at_or_above[0] or 1)).round(5).tolist()
