"""Labels and a model's output, as a caller gives them, made into `Predictions`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
import polars as pl

from fourfold.data.labels import (
    TRUTH,
    are_opposites,
    distinct_labels,
    label_key,
    match_label,
    match_labels,
    opposite,
)
from fourfold.data.limits import MAX_CLASSES
from fourfold.faults import ConfigError, DataError, suggestion
from fourfold.metrics import vectors
from fourfold.metrics.decide import classes_by
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.sample import are_probabilities
from fourfold.records.table import Task

_FEW_WHOLE_NUMBERS = 20
"""Up to so many different whole numbers are classes, if the predictions are among them."""


@dataclass(frozen=True)
class Output:
    """What a model gave, before its classes are known."""

    columns: dict[str, Any] | None = None
    """A score column for each class."""
    column: pl.Series | None = None
    decided: pl.Series | None = None


def read_predictions(
    labels: Any,
    scores: Any,
    predictions: Any,
    *,
    positive: object,
    threshold: float,
    classes: Sequence[object] | None,
    task: Task | None,
    name: str = "scores",
) -> Predictions:
    """`name` is what the caller calls the scores."""
    truth = vectors.series("labels", labels)
    if not len(truth):
        raise DataError("labels is empty.")
    if task is not None and task not in get_args(Task):
        raise ConfigError(f'There is no task "{task}". {suggestion(str(task), get_args(Task))}')
    values = _distinct(truth)
    output = _output(name, scores, predictions, values, classes, len(truth))
    task = task or _task(values, output)
    if task == "regression":
        guess = output.decided if output.column is None else output.column
        if guess is None:
            raise DataError(f"{name}: a regression needs one predicted number for each row.")
        label, prediction = (
            vectors.numbers(title, column).astype(np.float64, copy=False)
            for title, column in (("labels", truth), (name, guess))
        )
        return Predictions(task=task, label=label, prediction=prediction)
    if output.decided is None and output.column is not None and _are_labels(output.column, task):
        output = Output(decided=output.column)
    names = _classes(values, output, task, positive)
    score = _score(name, output, names, task, len(truth))
    if output.decided is not None:
        prediction = _coded("predictions", output.decided, _distinct(output.decided), names)
    else:
        assert score is not None
        prediction = classes_by(score, threshold)
    return Predictions(
        task=task,
        classes=names,
        label=_coded("labels", truth, values, names),
        prediction=prediction,
        score=score,
        probabilities=are_probabilities(score),
    )


def _distinct(column: pl.Series) -> pl.Series:
    """Sorted. Integers that span two values need no hashing."""
    low, high = (column.min(), column.max()) if column.dtype.is_integer() else (None, None)
    if isinstance(low, int) and isinstance(high, int) and high - low <= 1:
        return pl.Series(sorted({low, high}), dtype=column.dtype)
    return column.unique().sort()


def _texts(values: pl.Series) -> list[str]:
    if len(values) > MAX_CLASSES:
        raise DataError(
            f"{len(values):,} different values are more than the limit of {MAX_CLASSES:,} classes. "
            'For quantities, pass task="regression".'
        )
    return list(values.cast(pl.String).to_list())


def _output(
    name: str,
    scores: Any,
    predictions: Any,
    values: pl.Series,
    classes: Sequence[object] | None,
    rows: int,
) -> Output:
    if scores is None and predictions is None:
        raise ConfigError("Give the model's scores, its predictions, or both.")
    decided = None if predictions is None else vectors.series("predictions", predictions, rows)
    if scores is None:
        return Output(decided=decided)
    named = vectors.named_columns(scores)
    if named is not None:
        parts = list(named.values())
    elif isinstance(scores, pl.Series) and not scores.dtype.is_nested():
        parts = [scores]
    else:
        array = vectors.as_array(
            name, scores.to_list() if isinstance(scores, pl.Series) else scores
        )
        parts = [array] if array.ndim == 1 else list(array.T)
    if len(parts) == 1:
        return Output(column=vectors.series(name, parts[0], rows), decided=decided)
    # Unnamed columns follow the sorted labels, as scikit-learn's do.
    titles = [str(c) for c in classes] if classes is not None else list(named or _texts(values))
    if len(titles) != len(parts) or len(set(map(label_key, titles))) != len(parts):
        raise DataError(
            f"{name} has {len(parts)} columns for {len(set(map(label_key, titles)))} classes. "
            "Pass classes=[...] with each column's label, in order."
        )
    return Output(columns=dict(zip(titles, parts, strict=True)), decided=decided)


def _is_whole(values: pl.Series) -> bool:
    return not values.dtype.is_float() or bool((values == values.floor()).all())


def _are_mostly_among(column: pl.Series, values: pl.Series) -> bool:
    among = np.isin(column.to_numpy(), values.to_numpy())
    return _is_whole(column) and 2 * int(among.sum()) >= len(column)


def _are_labels(column: pl.Series, task: Task) -> bool:
    """Hard labels must never pass for scores, which would give them a ROC-AUC."""
    if not column.dtype.is_numeric():
        return True
    if task == "multiclass":
        return _is_whole(column)
    return column.dtype.is_integer() and column.n_unique() <= 2


def _task(values: pl.Series, output: Output) -> Task:
    if output.columns is not None:
        return "binary" if len(output.columns) == 2 else "multiclass"
    if not _is_whole(values):
        return "regression"
    given = output.decided if output.decided is not None else output.column
    assert given is not None
    if not values.dtype.is_numeric() or len(values) <= 2:
        known = distinct_labels(dict.fromkeys(_texts(values), 1))
        return "binary" if len(known) <= 2 else "multiclass"
    few = len(values) <= _FEW_WHOLE_NUMBERS
    if not given.dtype.is_numeric() or (few and _are_mostly_among(given, values)):
        return "multiclass"
    if not few and not _is_whole(given) and not are_probabilities(given.to_numpy()):
        return "regression"
    raise ConfigError(
        f"The labels are {len(values):,} different whole numbers, which could be quantities or "
        'classes. Pass task="regression", or task="multiclass" with a score column for each class '
        "or with predicted classes."
    )


def _classes(values: pl.Series, output: Output, task: Task, positive: object) -> tuple[str, ...]:
    names = distinct_labels(dict.fromkeys(_texts(values), 1))
    if output.columns is not None:
        titles = list(output.columns)
        if lacking := [label for label, at in match_labels(names, titles).items() if at is None]:
            raise DataError(
                f'No score column is named after the label "{lacking[0]}". '
                "Pass classes=[...] with each column's label, in order."
            )
        names = titles
    elif output.decided is not None and (task == "multiclass" or len(names) < 2):
        matched = match_labels(_texts(_distinct(output.decided)), names)
        names += distinct_labels({text: 1 for text, at in matched.items() if at is None})
    if task == "binary":
        return _negative_then_positive(names, positive)
    if positive is not None:
        raise ConfigError(
            f"positive is for two classes, but there are {len(names)}. "
            "For one class against the rest, pass labels == that class."
        )
    return tuple(names)


def _negative_then_positive(names: list[str], positive: object) -> tuple[str, str]:
    if len(names) > 2:
        raise DataError(f"A binary task has two classes, not {len(names)}.")
    keys = [label_key(label) for label in names]
    if len(names) == 1:
        wanted = None if positive is None else str(positive)
        other = opposite(names[0]) or ("other" if wanted is None else f"not {wanted}")
        stranger = wanted is not None and match_label(wanted, [*names, other]) is None
        return _negative_then_positive([*names, str(wanted) if stranger else other], positive)
    if positive is None:
        if not are_opposites(keys):
            raise ConfigError(
                f'Say which label is positive: positive="{names[0]}" or "{names[1]}".'
            )
        at: int | None = int(TRUTH[keys[1]])
    else:
        at = match_label(str(positive), names)
    if at is None:
        raise ConfigError(f'positive: no label is "{positive}". {suggestion(str(positive), names)}')
    return names[1 - at], names[at]


def _score(name: str, output: Output, names: Sequence[str], task: Task, rows: int) -> Array | None:
    if output.columns is not None:
        titled = ((f"{name}[{c!r}]", output.columns[c]) for c in names)
        columns = [vectors.numbers(t, vectors.series(t, column, rows)) for t, column in titled]
        return columns[1] if task == "binary" else np.column_stack(columns)
    if output.column is not None and task == "multiclass":
        raise DataError(f"{name} has one column, but {len(names)} classes need one each.")
    return None if output.column is None else vectors.numbers(name, output.column)


def _coded(name: str, column: pl.Series, values: pl.Series, names: Sequence[str]) -> Array:
    matched = match_labels(_texts(values), names)
    if unknown := sorted(text for text, at in matched.items() if at is None):
        hint = suggestion(unknown[0], names)
        raise DataError(f'{name} holds "{unknown[0]}", which is no class. {hint}')
    codes = list(matched.values())
    if len(names) == 2 and codes.count(1) == 1:
        return (column == values[codes.index(1)]).to_numpy().view(np.int8)
    return column.replace_strict(values, codes, return_dtype=pl.Int32).to_numpy()
