"""Rows whose label two families of models dispute. They are for a person to look at."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from fourfold.analysis.calibration import SURE, gives_chances
from fourfold.config.models import ModelSpec
from fourfold.metrics.predictions import Array, Predictions

_SAME_FAMILY = {"decision_tree": "random_forest"}
_SHARE_OF_USUAL = 0.25
_LEAST_CHANCE = 0.4
_OUTLYING_MISSES = 8.0
"""In regression, how many median misses away a label is in doubt: over five deviations."""
_POOLING_STEPS = 50
_POOLING_ROWS = 100_000


@dataclass(frozen=True)
class Suspects:
    """The most doubtful first."""

    places: Array = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    suggested: Array = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    """Coded like a label."""
    doubt: Array = field(default_factory=lambda: np.empty(0))
    """One less the models' chance of the given label. In regression, the miss in median misses."""
    models: tuple[str, ...] = ()
    """Those that were asked. Empty if they come from fewer than two families."""


def find_suspects(models: dict[str, Predictions], specs: dict[str, ModelSpec]) -> Suspects:
    able = {name: one for name, one in models.items() if not one.classes or gives_chances(one)}
    families = [_family(specs[name]) for name in able]
    if len(set(families)) < 2:
        return Suspects()
    judges = list(able.values())
    doubted = _doubted_classes if judges[0].classes else _doubted_numbers
    places, suggested, doubt = doubted(judges, np.unique(families, return_inverse=True)[1])
    order = np.argsort(-doubt, kind="stable")
    return Suspects(places[order], suggested[order], doubt[order], tuple(able))


def review_rows(suspects: Suspects, predictions: Predictions) -> pl.DataFrame:
    """The review list's own columns, but for `row`."""
    label, suggested = predictions.label[suspects.places], suspects.suggested
    frame = pl.DataFrame({"label": label, "suggested": suggested, "doubt": suspects.doubt})
    if not predictions.classes:
        return frame
    return frame.with_columns(
        pl.Series(name, predictions.classes).gather(frame[name]) for name in ("label", "suggested")
    )


def _family(spec: ModelSpec) -> str:
    """Models of one family share their blind spots, so their agreement says little."""
    if spec.trains:
        return spec.estimator or _SAME_FAMILY.get(spec.kind, spec.kind)
    return repr(spec.score_columns or spec.prediction)


def _doubted_classes(judges: list[Predictions], family: Array) -> tuple[Array, Array, Array]:
    label, rows = judges[0].label, np.arange(len(judges[0]))
    own, disputes = [], []
    for judge in judges:
        chances = _by_class(judge, slice(None))
        own.append(np.maximum(chances[rows, label].astype(np.float64), SURE))
        disputes.append(own[-1] < chances.max(axis=1))
    shares = _pooling(np.stack(own))
    pooled = np.einsum("m,mr->r", shares, own)
    usual = np.bincount(label, pooled) / np.maximum(np.bincount(label), 1)
    # Models that are never sure of a class, such as a rare one, are in no position to dispute it.
    odd = pooled <= _SHARE_OF_USUAL * usual[label]
    places = np.flatnonzero(odd & _two_agree(np.stack(disputes), family))
    likely = np.einsum("m,mrk->rk", shares, [_by_class(judge, places) for judge in judges])
    likely[np.arange(len(places)), label[places]] = -1
    # With many classes, a row that fits none of them is hard rather than mislabelled.
    clear = likely.max(axis=1) >= _LEAST_CHANCE
    return places[clear], likely.argmax(axis=1)[clear], 1 - pooled[places[clear]]


def _by_class(judge: Predictions, places: Array | slice) -> Array:
    score = np.asarray(judge.score)[places]
    return np.stack([1 - score, score], axis=1) if score.ndim == 1 else score


def _pooling(chance: Array) -> Array:
    """The mix of the models with the least log loss, by expectation-maximization."""
    chance = chance[:, :: 1 + chance.shape[1] // _POOLING_ROWS]
    shares = np.full(len(chance), 1 / len(chance))
    for _ in range(_POOLING_STEPS):
        pooled = np.einsum("m,mr->r", shares, chance)
        shares *= np.einsum("mr,r->m", chance, 1 / pooled) / len(pooled)
    return shares


def _doubted_numbers(judges: list[Predictions], family: Array) -> tuple[Array, Array, Array]:
    label, predicted = judges[0].label, np.stack([judge.prediction for judge in judges])
    misses = predicted - label
    sizes = np.abs(misses)
    # A model that is exact on most rows has no median miss to measure by.
    usual = np.median(sizes, axis=1)
    usual = np.where(usual > 0, usual, np.maximum(sizes.mean(axis=1), SURE))[:, None]
    far = _OUTLYING_MISSES * usual
    places = np.flatnonzero(_two_agree(misses > far, family) | _two_agree(misses < -far, family))
    doubt = np.median(sizes[:, places] / usual, axis=0)
    return places, np.median(predicted[:, places], axis=0), doubt


def _two_agree(votes: Array, family: Array) -> Array:
    """The rows that models of at least two families vote for."""
    by_family = [votes[family == one].any(axis=0) for one in np.unique(family)]
    return np.asarray(np.count_nonzero(by_family, axis=0) >= 2)
