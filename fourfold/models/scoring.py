"""What a trained model says about rows."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fourfold.data.sides import Split
from fourfold.data.table import Positions, Table
from fourfold.faults import DataError, FourfoldError
from fourfold.metrics.predictions import Array
from fourfold.metrics.scored import Answers
from fourfold.models.fitting import Fitted, Model
from fourfold.models.partitions import BATCH, joined, partition, partitions
from fourfold.models.training import Trained, fitted_rows

_TRAIN_SAMPLE = 10_000
_SAMPLE_SEED = 0


def score(trained: Trained, table: Table, split: Split, threads: int = 1) -> Answers:
    """Answers for `split.scored`, each from a model that never saw the row."""
    parts = range(partitions(split))
    return joined([_held_out(trained, table, split, part, threads) for part in parts])


def score_partition(
    trained: Trained, table: Table, split: Split, part: int, threads: int = 1
) -> Answers:
    """Answers for one share of `split.scored`. The first also has those for training rows."""
    answers = _held_out(trained, table, split, part, threads)
    if part:
        return answers
    fitted = fitted_rows(table, split, None, trained.train_share, trained.seed)
    sample = np.random.default_rng(_SAMPLE_SEED).permutation(fitted)[:_TRAIN_SAMPLE]
    return replace(answers, on_train=predict(trained, table, sample, threads))


def _held_out(trained: Trained, table: Table, split: Split, part: int, threads: int) -> Answers:
    rows = partition(split, part)
    outputs = _empty(trained, len(rows))
    for model, places in models_for(trained, split, rows):
        outputs[places] = _outputs(trained, model, table, rows[places], threads)
    return _answers(trained, rows, outputs)


def predict(
    trained: Trained, table: Table, rows: Positions | None = None, threads: int = 1
) -> Answers:
    """The stored model's answers, coded by the table's classes if it has a target."""
    rows = np.arange(table.rows) if rows is None else rows
    outputs = _outputs(trained, trained.model, table, rows, threads)
    if table.having("target") and table.classes != trained.classes:
        outputs = _by_classes_of(table, trained, outputs)
    return _answers(trained, rows, outputs)


def score_shuffled(
    trained: Trained, table: Table, split: Split, rows: Positions, seed: int = 0
) -> Iterator[tuple[str, Answers]]:
    """Answers with each column in turn shuffled among these rows, and what derives from it."""
    inputs = trained.inputs
    frame = inputs.read(table, rows)
    outputs, parts = _empty(trained, len(rows)), []
    for model, places in models_for(trained, split, rows) if inputs else ():
        features = inputs.features(frame[places])
        if isinstance(model, Fitted):
            parts.append((model, places, model.design.encode(features)))
        else:
            outputs[places] = model.outputs(features, len(places), threads=1)
    # Rows trade values by their order of content, so the order of the source changes nothing.
    by_content = _by_content(split, rows)
    random, donors = np.random.default_rng(seed), np.empty(len(rows), dtype=np.int64)
    for place, column in enumerate(inputs.columns):
        donors[by_content] = random.permutation(by_content)
        shuffled = frame.clone().replace_column(place, frame.to_series(place)[donors])
        changed, outputs = inputs.features(shuffled, of=column), outputs.copy()
        for model, places, usual in parts:
            new = {name: values[places] for name, values in changed.items()}
            outputs[places] = model.outputs_of(model.design.encode(new, usual), threads=1)
        yield column.name, _answers(trained, rows, outputs)


def models_for(trained: Trained, split: Split, rows: Positions) -> list[tuple[Model, Positions]]:
    """Each model that answers for some of the rows, with the places of those in `rows`."""
    # Some estimators round a row by its place in the batch, so the batch has a fixed order.
    order = _by_content(split, rows)
    if split.fold is None:
        return [(trained.model, order)] if len(rows) else []
    if len(trained.folds) != split.folds:
        raise FourfoldError("This model was stored without its folds; it can only score new rows.")
    places = (order[split.fold[rows[order]] == k] for k in range(split.folds))
    return [pair for pair in zip(trained.folds, places, strict=True) if len(pair[1])]


def _by_content(split: Split, rows: Positions) -> Positions:
    if split.order is None:
        return np.arange(len(rows))
    rank = np.empty_like(split.order)
    rank[split.order] = np.arange(len(rank))
    return np.argsort(rank[rows], kind="stable")


def _empty(trained: Trained, rows: int) -> Array:
    return np.empty((rows, len(trained.classes) or 1))


def _outputs(trained: Trained, model: Model, table: Table, rows: Positions, threads: int) -> Array:
    frame, outputs = trained.inputs.read(table, rows), _empty(trained, len(rows))
    for start in range(0, len(rows), BATCH):
        batch = outputs[start : start + BATCH]
        features = trained.inputs.features(frame.slice(start, BATCH))
        batch[:] = model.outputs(features, len(batch), threads)
    if not np.isfinite(outputs).all():
        row = rows[np.argmin(np.isfinite(outputs).all(axis=1))]
        raise DataError(f"{table.where(int(row))}: the {trained.kind} model gives no finite score.")
    return outputs


def _by_classes_of(table: Table, trained: Trained, outputs: Array) -> Array:
    """Classes that are new since training get no probability; any other change is refused."""
    is_wider = trained.classes and set(trained.classes) <= set(table.classes)
    if not is_wider or (len(table.classes) > len(trained.classes) and trained.output == "score"):
        raise DataError(
            f"The model was trained on other labels than {table.parts[0]} has:"
            f" {', '.join(trained.classes) or 'numbers'}."
        )
    spread = np.zeros((len(outputs), len(table.classes)))
    spread[:, [table.classes.index(name) for name in trained.classes]] = outputs
    return spread


def _answers(trained: Trained, rows: Positions, outputs: Array) -> Answers:
    answers = Answers(rows=rows, features=len(trained.inputs))
    if not trained.classes:
        return replace(answers, prediction=outputs[:, 0])
    if trained.output == "prediction":
        return replace(answers, prediction=outputs.argmax(axis=1).astype(np.int32))
    if trained.output == "probability":
        outputs = outputs.clip(0, 1)
    return replace(answers, score=outputs[:, 1].copy() if outputs.shape[1] == 2 else outputs)
