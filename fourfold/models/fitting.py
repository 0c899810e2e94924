"""One model, fitted to one set of rows."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from fourfold.config.models import ModelSpec
from fourfold.faults import DataError
from fourfold.metrics.predictions import Array
from fourfold.models.calibration import Curve, calibrate, fit_curves
from fourfold.models.design import Design, Encoded
from fourfold.models.inputs import Features
from fourfold.models.kinds import FAMILIES
from fourfold.models.lesson import Learner, Lesson, Output, Truth
from fourfold.models.linear import mean_outputs

_CALIBRATION_FOLDS = 4
_CALIBRATION_SALT = 1
_SAFE_OFFSET = 1e4
_SAFE_SPREADS = (1e-2, 1e12)


@dataclass(frozen=True)
class Constant:
    """The dummy, and any model whose training rows leave nothing to learn."""

    output: Array

    def outputs(self, features: Features, rows: int, threads: int) -> Array:
        return np.tile(self.output, (rows, 1))


@dataclass(frozen=True)
class Fitted:
    design: Design
    learner: Learner
    classes: int
    seen: tuple[int, ...]
    """The classes that had training rows, in the order of the learner's outputs."""
    output: Output
    """What the learner gives, before any recalibration."""
    offset: float
    scale: float
    """A regression's learner may work in other units than the labels'."""
    curves: tuple[Curve, ...] = ()

    def outputs(self, features: Features, rows: int, threads: int) -> Array:
        """A column per class of the table, or one column of values."""
        return self.outputs_of(self.design.encode(features), threads)

    def outputs_of(self, encoded: Encoded, threads: int) -> Array:
        found = self.design.apply(encoded, lambda x, _: self.learner.outputs(x, threads))
        if not self.classes:
            return found * self.scale + self.offset
        if self.curves:
            found = calibrate(self.curves, found)
        if len(self.seen) == self.classes:
            return found
        spread = np.zeros((len(found), self.classes))
        if self.output == "score" and not self.curves:
            spread += np.minimum(found.min(axis=1, keepdims=True), 0) - 1
        spread[:, self.seen] = found
        return spread


Model = Constant | Fitted


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Everything about a fit but its rows."""

    spec: ModelSpec
    texts: Collection[str]
    class_weights: Array | None
    """As the config lists them. Balanced weights depend on the rows."""
    threads: int


def fit(recipe: Recipe, features: Features, truth: Truth) -> Model:
    """Recalibration is cross-fitted, so the model itself still learns from every row."""
    model, spec = _fit_plain(recipe, features, truth), recipe.spec
    if spec.calibration is None:
        return model
    if isinstance(model, Constant):
        return Constant(mean_outputs(truth))
    folds = truth.folds(_CALIBRATION_FOLDS, (spec.seed, _CALIBRATION_SALT))
    if not folds:
        raise DataError("The training rows are too few, or all in one group, to recalibrate on.")
    scores = np.empty((len(truth), truth.classes))
    for held in folds:
        inner = _fit_plain(recipe, _take(features, ~held), truth.take(~held))
        scores[held] = inner.outputs(_take(features, held), int(held.sum()), recipe.threads)
    is_probability = model.output == "probability"
    curves = fit_curves(spec.calibration, scores[:, model.seen], _recoded(truth)[1], is_probability)
    return replace(model, curves=curves)


def _fit_plain(recipe: Recipe, features: Features, truth: Truth) -> Model:
    spec = recipe.spec
    truth = replace(truth, weight=_weights(recipe, truth))
    if spec.kind not in FAMILIES:
        return Constant(mean_outputs(truth))
    family = FAMILIES[spec.kind]
    output = family.output(spec)
    seen, recoded = _recoded(truth)
    design, x = Design.fit(features, recipe.texts, recoded, family.layout(spec))
    if truth.label.min() == truth.label.max() or not x.shape[1]:
        mean = mean_outputs(truth)
        return Constant(2 * mean - 1 if truth.classes and output == "score" else mean)
    offset, scale = (0.0, 1.0) if truth.classes or design.additive else _units(truth.label)
    if not truth.classes:
        recoded = replace(recoded, label=(truth.label - offset) / scale)
    lesson = Lesson(
        x=x, truth=recoded, is_term=design.is_term, seed=spec.seed, threads=recipe.threads
    )
    return Fitted(design, family.fit(spec, lesson), truth.classes, seen, output, offset, scale)


def _units(label: Array) -> tuple[float, float]:
    """An offset and a scale for labels whose differences would drown in a tree's rounding."""
    mean, spread = float(label.mean()), float(label.std())
    offset = mean if abs(mean) > _SAFE_OFFSET * spread else 0.0
    return offset, 1.0 if _SAFE_SPREADS[0] < spread < _SAFE_SPREADS[1] else spread


def _weights(recipe: Recipe, truth: Truth) -> Array:
    """With a mean of 1, so that scaling them all leaves every penalty as strong as it was."""
    weight = truth.weight
    if recipe.spec.class_weight == "balanced":
        weight = weight / np.bincount(truth.label, weight)[truth.label]
    elif recipe.class_weights is not None:
        weight = weight * recipe.class_weights[truth.label]
    return weight / weight.mean()


def _recoded(truth: Truth) -> tuple[tuple[int, ...], Truth]:
    """The classes that have rows, and the truth with only those, numbered from 0."""
    if not truth.classes:
        return (), truth
    seen = np.flatnonzero(np.bincount(truth.label))
    label = np.searchsorted(seen, truth.label)
    return tuple(seen.tolist()), replace(truth, label=label, classes=len(seen))


def _take(features: Features, mask: Array) -> Features:
    rows = np.flatnonzero(mask)
    return {name: values[rows] for name, values in features.items()}
