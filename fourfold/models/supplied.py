"""Predictions that came with the data."""

import numpy as np
import polars as pl

from fourfold.config.models import ModelSpec
from fourfold.data.labels import match_label
from fourfold.data.sides import Split
from fourfold.data.table import Column, Table
from fourfold.data.target import listed
from fourfold.faults import ConfigError, DataError, suggestion
from fourfold.metrics.predictions import Array
from fourfold.metrics.scored import Answers


def supplied(spec: ModelSpec, table: Table, split: Split) -> Answers:
    scores, predicted = supplied_columns("model", spec, table)
    rows = split.scored
    picked = None if len(rows) == table.rows else rows
    score = prediction = None
    if scores:
        # Scores stay float32 if stored so: widened, 0.7 would fall below a threshold of 0.7.
        frame = table.read(dict.fromkeys(column.key for column in scores), picked)
        columns = [frame.get_column(column.key).to_numpy() for column in scores]
        score = columns[0] if len(columns) == 1 else np.column_stack(columns)
    if predicted is not None:
        prediction = _coded(table.series(predicted.key, picked), predicted, table)
    return Answers(rows=rows, score=score, prediction=prediction)


def supplied_columns(
    key: str, spec: ModelSpec, table: Table
) -> tuple[tuple[Column, ...], Column | None]:
    """The columns of the scores, in the order of the classes, and that of the predictions."""
    names, predicted = _score_names(key, spec, table), spec.prediction
    if not table.classes and names:
        if predicted is not None:
            raise ConfigError(f"{key}: a regression has one column of predictions. Remove score.")
        names, predicted = [], names[0]
    try:
        scores = tuple(map(table.column, names))
        prediction = None if predicted is None else table.column(predicted)
    except ConfigError as error:
        raise ConfigError(f"{key}: {error}") from None
    for column in (*scores, *([prediction] if prediction else [])):
        if column.role == "target":
            raise ConfigError(f'{key}: "{column.name}" is the target, not a model\'s output.')
        if column.type != "number" and (column in scores or not table.classes):
            raise DataError(f'{table.parts[0]}: column "{column.name}" of {key} must hold numbers.')
    return scores, prediction


def _score_names(key: str, spec: ModelSpec, table: Table) -> list[str]:
    classes = table.classes
    if not isinstance(spec.score, dict):
        if spec.score is not None and len(classes) > 2:
            raise ConfigError(
                f"{key}.score: with {len(classes)} classes, give a column for each, such as"
                f" score: {{{classes[0]}: COLUMN, {classes[1]}: COLUMN, ...}}."
            )
        return list(spec.score_columns)
    if not classes:
        raise ConfigError(f"{key}.score: a regression has no labels. Use prediction: COLUMN.")
    by_class: dict[int, str] = {}
    for label, name in spec.score.items():
        if (index := match_label(label, classes)) is None:
            hint = suggestion(label, classes)
            raise ConfigError(f'{key}.score: no row has the label "{label}". {hint}')
        if index in by_class:
            raise ConfigError(f'{key}.score names the label "{classes[index]}" twice.')
        by_class[index] = name
    needed = [1] if len(classes) == 2 else range(len(classes))
    if lacking := [f'"{classes[index]}"' for index in needed if index not in by_class]:
        raise ConfigError(
            f"{key}.score has no column for {', '.join(lacking)}. Add one for each, or mend the"
            f" spelling: it names {listed(list(spec.score))}."
        )
    return [by_class[index] for index in needed]


def _coded(values: pl.Series, column: Column, table: Table) -> Array:
    if not table.classes:
        return values.cast(pl.Float64).to_numpy()
    codes = values.cast(pl.String).cast(pl.Enum(table.classes), strict=False)
    if codes.has_nulls():
        stray = values.filter(codes.is_null())[0]
        what = "an empty cell" if stray is None else f'"{stray}", which is not a label'
        raise DataError(f'{table.parts[0]}: the predictions in "{column.name}" include {what}.')
    return codes.to_physical().cast(pl.Int32).to_numpy()
