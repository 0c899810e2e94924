"""predictions/MODEL.parquet: what a model said about each row that it was scored on."""

from pathlib import Path

import numpy as np
import polars as pl

from fourfold.data.sides import SIDES, Split
from fourfold.data.table import Table
from fourfold.metrics.predictions import Array
from fourfold.metrics.scored import Scored


def write_predictions(scored: Scored, table: Table, split: Split, path: Path) -> None:
    predictions = scored.predictions
    own = {
        "row": table.series("row", scored.rows),
        "split": _split_names(split, scored.rows),
        "label": _spelt(predictions.label, table.classes),
        **_answers(predictions.score, predictions.prediction, table.classes),
    }
    # Spelt out only on their way to the file: as text, each would take 16 bytes a row.
    as_text = [name for name, series in own.items() if series.dtype == pl.Enum]
    for column in table.having("id"):
        name = column.key if column.name in own else column.name
        own[name] = table.series(column.written_key, scored.rows)
    path.parent.mkdir(exist_ok=True)
    pl.LazyFrame(own).with_columns(pl.col(as_text).cast(pl.String)).sink_parquet(path)


def answer_columns(
    score: Array | None, prediction: Array, classes: tuple[str, ...]
) -> dict[str, pl.Series]:
    """`score` and `prediction`. With a score per class, `score` is the predicted class's."""
    columns = _answers(score, prediction, classes)
    return columns | ({"prediction": columns["prediction"].cast(pl.String)} if classes else {})


def _answers(
    score: Array | None, prediction: Array, classes: tuple[str, ...]
) -> dict[str, pl.Series]:
    by_class = {}
    if score is not None and score.ndim == 2:
        by_class = {f"score.{name}": pl.Series(score[:, k]) for k, name in enumerate(classes)}
        score = score[np.arange(len(score)), prediction]
    scores = (
        pl.Series(dtype=pl.Float64).clear(len(prediction)) if score is None else pl.Series(score)
    )
    return {"score": scores, "prediction": _spelt(prediction, classes), **by_class}


def _spelt(codes: Array, names: tuple[str, ...]) -> pl.Series:
    if not names:
        return pl.Series(codes)
    return pl.Series(names, dtype=pl.Enum(names)).gather(codes.astype(np.uint32))


def _split_names(split: Split, rows: Array) -> pl.Series:
    if split.fold is None:
        return _spelt(split.side[rows], SIDES)
    return _spelt(split.fold[rows], tuple(split.summary().rows))
