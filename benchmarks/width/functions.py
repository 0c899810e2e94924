"""The public functions, as entrants. Each is given the folder of a table."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import fourfold
from benchmarks.speed.entrant import Work
from benchmarks.width.shapes import CLASSES, TABLE


def _work(function: Callable[..., object], *arguments: Any, **options: Any) -> Work:
    def work() -> dict[str, float]:
        function(*arguments, **options)
        return {}

    return work


def _read(folder: Path) -> tuple[pl.DataFrame, pl.Series, np.ndarray, dict[str, Any]]:
    """The features, labels and scores, and the arguments that the shape adds."""
    frame = pl.read_csv(folder / TABLE)
    scores = frame.select("^score.*$").to_numpy().squeeze()
    options = {
        "weights": frame.get_column("weight", default=None),
        "groups": frame.get_column("group", default=None),
        "classes": list(CLASSES) if scores.ndim == 2 else None,
    }
    features = frame.select(pl.exclude("^score.*$", "label", "weight", "group"))
    return features, frame["label"], scores, options


def evaluate(folder: Path) -> Work:
    frame, out = pl.read_csv(folder / TABLE), folder / "evaluated"
    return _work(fourfold.evaluate, frame, target="label", score="score", out=out, fresh=True)


def load(folder: Path) -> Work:
    return _work(fourfold.load, max((folder / "runs/hypothesis").glob("*/")))


def measure(folder: Path) -> Work:
    _, labels, scores, options = _read(folder)
    return _work(fourfold.measure, labels, scores, **options)


def compare(folder: Path) -> Work:
    _, labels, scores, options = _read(folder)
    blurred = 0.75 * scores + 0.25 * scores[::-1]
    return _work(fourfold.compare, labels, scores, blurred, **options)


def find_slices(folder: Path) -> Work:
    features, labels, scores, options = _read(folder)
    return _work(fourfold.find_slices, features, labels, scores, **options)
