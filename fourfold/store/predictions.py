"""predictions/MODEL.parquet: what a model said about each row that it was scored on."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from polars.io.plugins import register_io_source

from fourfold.data.sides import SIDES, Split
from fourfold.data.table import STRETCH_ROWS, Table
from fourfold.metrics.predictions import Array
from fourfold.metrics.scored import Scored


def write_predictions(scored: Scored, table: Table, split: Split, path: Path) -> None:
    """Written a stretch at a time, since ids and labels as text take much memory."""
    predictions = scored.predictions
    side, names = (
        (split.side, SIDES) if split.fold is None else (split.fold, tuple(split.summary().rows))
    )

    def stretch(start: int, length: int) -> pl.DataFrame:
        at = slice(start, start + length)
        rows = scored.rows[at]
        score = None if predictions.score is None else predictions.score[at]
        own = {
            "row": table.series("row", rows),
            "split": _spelt(side[rows], names),
            "label": _spelt(predictions.label[at], table.classes),
            **answer_columns(score, predictions.prediction[at], table.classes),
        }
        for column in table.having("id"):
            name = column.key if column.name in own else column.name
            own[name] = table.series(column.written_key, rows)
        return pl.DataFrame(own)

    def stretches(*_pushed_down: object) -> Iterator[pl.DataFrame]:
        # With many classes, each has a column of scores.
        length = STRETCH_ROWS // max(1, len(table.classes) - 1)
        return (stretch(start, length) for start in range(0, len(scored.rows), length))

    path.parent.mkdir(exist_ok=True)
    with path.open("wb") as file:
        register_io_source(stretches, schema=stretch(0, 0).schema).sink_parquet(file)


def answer_columns(
    score: Array | None, prediction: Array, classes: tuple[str, ...]
) -> dict[str, pl.Series]:
    """`score` and `prediction`. With a score per class, `score` is the predicted class's."""
    by_class = {}
    if score is not None and score.ndim == 2:
        by_class = {f"score.{name}": pl.Series(score[:, k]) for k, name in enumerate(classes)}
        score = score[np.arange(len(score)), prediction]
    scores = (
        pl.Series(dtype=pl.Float64).clear(len(prediction)) if score is None else pl.Series(score)
    )
    return {"score": scores, "prediction": _spelt(prediction, classes), **by_class}


def _spelt(codes: Array, names: tuple[str, ...]) -> pl.Series:
    return pl.Series(names).gather(codes.astype(np.uint32)) if names else pl.Series(codes)
