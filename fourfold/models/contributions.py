"""The columns and words that pushed a row's score most."""

import heapq

import numpy as np

from fourfold.data.sides import Split
from fourfold.data.table import Positions, Table
from fourfold.metrics.predictions import Array
from fourfold.models.fitting import Fitted
from fourfold.models.inputs import Features
from fourfold.models.lesson import Matrix
from fourfold.models.scoring import models_for
from fourfold.models.text import Words
from fourfold.models.training import Trained

_BATCH_CELLS = 5_000_000
_MOST_BATCH = 5_000
_NEGLIGIBLE = 1e-9
"""As a share of the row's largest push: rounding, where pushes cancel."""

Pushes = list[tuple[str, float]]


def top_contributions(
    trained: Trained, table: Table, split: Split, rows: Positions, count: int = 3
) -> list[Pushes]:
    """For each row, the largest pushes either way; none if the model cannot tell.

    A push above 0 is toward the positive class, the predicted class of several, or a higher value.
    """
    found: list[Pushes] = [[] for _ in rows]
    frame = trained.inputs.read(table, rows)
    for model, places in models_for(trained, split, rows):
        if not isinstance(model, Fitted):
            continue
        size = min(_MOST_BATCH, 1 + _BATCH_CELLS // sum(model.design.widths))
        for start in range(0, len(places), size):
            batch = places[start : start + size]
            features = trained.inputs.features(frame[batch])
            named = _named(model, features, _pushes(model, features, len(batch)))
            for place, pushes in zip(batch, named, strict=True):
                top = heapq.nlargest(count, pushes, key=lambda pair: abs(pair[1]))
                found[place] = [p for p in top if abs(p[1]) > _NEGLIGIBLE * abs(top[0][1])]
    return found


def _pushes(model: Fitted, features: Features, rows: int) -> Array:
    encoded = model.design.encode(features)
    toward = np.full(rows, min(model.classes, 1))
    if model.classes > 2:
        toward = model.outputs_of(encoded, threads=1)[:, model.seen].argmax(axis=1)
    # A learner that saw two classes explains its second; the first is its mirror image.
    is_mirrored = (toward == 0) & (len(model.seen) == 2)
    toward[is_mirrored] = 1

    def explain(x: Matrix, places: Array) -> Array:
        pushes = model.learner.pushes(x, toward[places])
        return np.zeros(x.shape) if pushes is None else pushes

    pushes = model.design.apply(encoded, explain)
    pushes[is_mirrored] *= -1
    return pushes * model.scale


def _named(model: Fitted, features: Features, pushes: Array) -> list[Pushes]:
    design, named = model.design, list[Pushes]([] for _ in pushes)
    blocks = np.split(pushes, np.cumsum(design.widths)[:-1], axis=1)
    for name, encoder, block in zip(design.names, design.encoders, blocks, strict=True):
        if isinstance(encoder, Words):
            for row, words in zip(named, encoder.by_word(features[name], block), strict=True):
                row += [
                    (f"{name}: absent words" if word is None else f'{name}: "{word}"', push)
                    for word, push in words.items()
                ]
        else:
            for row, push in zip(named, block.sum(axis=1).tolist(), strict=True):
                row.append((name, push))
    return named
