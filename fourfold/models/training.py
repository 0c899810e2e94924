"""Training a model on the training rows of a split."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import polars as pl

from fourfold.config.models import ModelSpec
from fourfold.data.labels import match_labels
from fourfold.data.sides import Split
from fourfold.data.table import Column, Positions, Table
from fourfold.faults import ConfigError, DataError, FourfoldError
from fourfold.models import storage
from fourfold.models.fitting import Model, Recipe, fit
from fourfold.models.inputs import Features, Inputs
from fourfold.models.kinds import FAMILIES
from fourfold.models.lesson import Output, Truth
from fourfold.models.parameters import plainly
from fourfold.models.spec import class_weights, output_of
from fourfold.records.table import Task

_FILE = "model.zip"
_SHARE_SALT = 2
_TEXT_SPACES = 2
"""A feature derived from text is text too if its values have this many spaces on average."""


@dataclass(frozen=True, kw_only=True)
class Trained:
    kind: str
    task: Task
    classes: tuple[str, ...]
    output: Output
    inputs: Inputs
    train_share: float
    seed: int
    notes: tuple[str, ...]
    """What its user should know of how the model was fitted."""
    model: Model
    """Fitted to the training rows; under cross-validation, to all rows."""
    folds: tuple[Model, ...] = ()

    @property
    def columns(self) -> tuple[Column, ...]:
        return self.inputs.columns

    def save(self, folder: Path) -> None:
        """Scoring new rows needs nothing of the subfolder `folds`."""
        content = {f.name: getattr(self, f.name) for f in fields(self) if f.name != "folds"}
        storage.write(folder / _FILE, content)
        if self.folds:
            storage.write(folder / "folds" / _FILE, {"folds": self.folds})

    @classmethod
    def open(cls, folder: Path) -> "Trained":
        folds = folder / "folds" / _FILE
        return cls(**storage.read(folder / _FILE), **storage.read(folds) if folds.exists() else {})


def train(spec: ModelSpec, table: Table, split: Split, threads: int) -> Trained:
    """Only to score `split.scored`: under cross-validation no model is fitted to all rows."""
    if not split.folds:
        return train_one(spec, table, split, None, threads)
    # Folds side by side use the cores better than several threads on one small fit.
    with ThreadPoolExecutor(threads) as pool:
        folds = list(pool.map(lambda k: train_one(spec, table, split, k, 1), range(split.folds)))
    return with_folds(folds[0], folds)


def with_folds(whole: Trained, folds: Iterable[Trained]) -> Trained:
    return replace(whole, folds=tuple(fold.model for fold in folds))


def train_one(
    spec: ModelSpec, table: Table, split: Split, fold: int | None, threads: int
) -> Trained:
    """The model that leaves out this fold, or else the one to store."""
    inputs, weights = Inputs.of(spec, table), class_weights("model", spec, table)
    rows = fitted_rows(table, split, fold, spec.train_share, spec.seed)
    features = inputs.features(inputs.read(table, rows))
    texts = _texts(inputs, features)
    recipe = Recipe(spec=spec, texts=texts, class_weights=weights, threads=threads)
    try:
        model = fit(recipe, features, _truth(table, split, rows))
    except (TypeError, ValueError) as error:
        # Some parameters are wrong only together, or only for this data.
        if isinstance(error, FourfoldError) or not (spec.params or spec.estimator):
            raise
        raise ConfigError(
            f"{spec.estimator or spec.kind} cannot be fitted to this table with params"
            f" {spec.params}: {plainly(error)}"
        ) from None
    return Trained(
        kind=spec.kind,
        task=table.task,
        classes=table.classes,
        output=output_of(spec),
        inputs=inputs,
        train_share=spec.train_share,
        seed=spec.seed,
        notes=_notes(spec, table),
        model=model,
    )


def fitted_rows(table: Table, split: Split, fold: int | None, share: float, seed: int) -> Positions:
    """The training rows that have weight, cut to a share. A smaller share lies in a larger one."""
    rows = split.training(fold)
    if table.weight is not None:
        rows = rows[table.weight[rows] > 0]
    if not len(rows):
        raise DataError(f"{table.parts[0]} has no training row with a weight above 0.")
    if share == 1:
        return rows
    places = _truth(table, split, rows).places((seed, _SHARE_SALT))
    return rows[places <= max(share, places.min())]


def _truth(table: Table, split: Split, rows: Positions) -> Truth:
    weight = np.ones(len(rows)) if table.weight is None else table.weight[rows]
    label = table.label[rows].astype(np.int64 if table.classes else np.float64)
    cluster = None if split.cluster is None else split.cluster[rows]
    return Truth(label, len(table.classes), weight, cluster)


def _texts(inputs: Inputs, features: Features) -> set[str]:
    texts = {column.name for column in inputs.columns if column.type == "text"}
    for feature in inputs.derived:
        values = features[feature.name]
        if values.dtype == pl.String and texts.intersection(feature.sources):
            spaces = values.str.count_matches(" ", literal=True).sum()
            if spaces >= _TEXT_SPACES * values.count():
                texts.add(feature.name)
    return texts


def _notes(spec: ModelSpec, table: Table) -> tuple[str, ...]:
    if spec.kind not in FAMILIES:
        return ()
    notes = []
    if table.weight is not None and not FAMILIES[spec.kind].takes_weights(spec):
        notes.append(f"{spec.estimator} takes no weights, so only its metrics are weighted.")
    if isinstance(spec.class_weight, dict):
        notes += [
            f'No row has the label "{label}", so its class_weight has no effect.'
            for label, index in match_labels(spec.class_weight, table.classes).items()
            if index is None
        ]
    if table.classes and (output := output_of(spec)) != "probability":
        gives = "decision scores" if output == "score" else "only predictions"
        notes.append(f"{spec.estimator} gives {gives}. Set calibration to get probabilities.")
    return tuple(notes)
