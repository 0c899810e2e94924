"""The table of each shape. Run as: tables.py SHAPE ROWS PATH."""

import sys
from collections.abc import Callable

import numpy as np
import polars as pl

from benchmarks.speed.inputs import scored
from benchmarks.width.shapes import CLASSES

FEATURES = 10
GROUP_SIZE = 10
CATEGORY_VALUES = 100_000
VOCABULARY = 20_000
WORDS_PER_TEXT = 200
RANDOM = np.random.default_rng(1)


def plain(rows: int) -> pl.DataFrame:
    return _learnable(scored(rows, FEATURES))


def _learnable(frame: pl.DataFrame) -> pl.DataFrame:
    """Models stop early on noise, so two features get a part of what the score knows."""
    odds = (pl.col("score") / (1 - pl.col("score"))).log()
    return frame.with_columns((pl.col("x1", "x2") + odds / 2).round(4))


def _names(prefix: str, codes: np.ndarray) -> pl.Series:
    return prefix + pl.Series(codes).cast(pl.String)


def _classes(rows: int) -> pl.DataFrame:
    """The class follows `x0`, and the scores are its true probabilities."""
    frame = plain(rows).drop("score", "label")
    centres = np.linspace(-2.5, 2.5, len(CLASSES))
    odds = -10 * np.abs(frame["x0"].to_numpy()[:, None] - centres)
    label = np.argmax(odds + RANDOM.gumbel(size=odds.shape), axis=1)
    scores = np.exp(odds) / np.exp(odds).sum(axis=1, keepdims=True)
    by_class = pl.from_numpy(scores.round(8), list(CLASSES.values()))
    return frame.hstack(by_class).with_columns(label=pl.Series(list(CLASSES)).gather(label))


def _long_text(rows: int) -> pl.DataFrame:
    """As in a language, a few words are common and most are rare."""
    ranks = (VOCABULARY ** RANDOM.random(rows * WORDS_PER_TEXT)).astype(np.int64)
    words = _names("word", ranks).reshape((rows, WORDS_PER_TEXT))
    return plain(rows).with_columns(text=words.arr.join(" "))


TABLES: dict[str, Callable[[int], pl.DataFrame]] = {
    "plain": plain,
    "tied-scores": lambda rows: plain(rows).with_columns(pl.col("score").round(1)),
    "weights": lambda rows: plain(rows).with_columns(weight=RANDOM.lognormal(size=rows).round(4)),
    "groups": lambda rows: plain(rows).with_columns(
        group=_names("g", RANDOM.integers(rows // GROUP_SIZE, size=rows))
    ),
    "100000-values": lambda rows: plain(rows).with_columns(
        shop=_names("s", RANDOM.integers(CATEGORY_VALUES, size=rows))
    ),
    "long-text": _long_text,
    "500-columns": lambda rows: _learnable(scored(rows, 500)),
    "100-classes": _classes,
}

if __name__ == "__main__":
    shape, rows, path = sys.argv[1:]
    TABLES[shape](int(rows)).write_csv(path)
