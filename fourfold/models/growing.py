"""Decision trees and random forests, grown by scikit-learn."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse

from fourfold.config.models import ModelSpec
from fourfold.metrics.predictions import Array
from fourfold.models.defaults import (
    MANY_ROWS,
    PRUNING_ROWS,
    ROWS_PER_TREE,
    forest_leaf_rows,
    largest_leaf_rows,
)
from fourfold.models.lesson import Lesson, Matrix
from fourfold.models.libraries import library
from fourfold.models.parameters import build, check_estimator
from fourfold.models.trees import Trees

_CLASSES = {
    "decision_tree": ("sklearn.tree", "DecisionTree"),
    "random_forest": ("sklearn.ensemble", "RandomForest"),
}
_ROWS_PER_FOREST = 5_200_000
"""A forest of large trees has fewer of them, which costs less accuracy than smaller trees do."""
_MOST_TREES = 100
_TERM_SHARE = 0.15
"""Of the terms, per split. At the usual root, they would crowd out the other columns."""
_PRUNING_FOLDS = 4
_FEW_ROWS = 2_000
"""With more rows, one of the folds is enough to choose by."""
_CLEARLY_WORSE = 1.002
_SORTING_ROWS = 20_000
_CELLS_AT_ONCE = 12_000_000
"""Rows times classes times trees. scikit-learn keeps a number for every class in every node."""


def _estimator(spec: ModelSpec, classes: int) -> Any:
    module, name = _CLASSES[spec.kind]
    return getattr(library(module), name + ("Classifier" if classes else "Regressor"))


def check_trees(key: str, spec: ModelSpec, classes: int) -> None:
    check_estimator(key, _estimator(spec, classes), spec.params)


def fit_tree(spec: ModelSpec, lesson: Lesson) -> Trees:
    def grow(leaf_rows: int, rows: Array | slice) -> Trees:
        params = {"min_samples_leaf": leaf_rows} | spec.params
        tree = build(_estimator(spec, lesson.truth.classes), params, lesson)
        return Trees.of(tree.fit(*_examples(lesson, rows)))

    is_given = "min_samples_leaf" in spec.params
    return grow(1 if is_given else _best_leaf_rows(grow, lesson), _alike_together(lesson))


def _best_leaf_rows(grow: Callable[[int, Array], Trees], lesson: Lesson) -> int:
    """Tries ever smaller leaves on a sample, until the error on held-out training rows rises."""
    truth = lesson.truth
    share = min(1.0, PRUNING_ROWS / len(truth))
    places = truth.places(lesson.seed) / share
    fold, is_sampled = (places * _PRUNING_FOLDS).astype(np.int64), places < 1
    tried = range(_PRUNING_FOLDS if len(truth) < _FEW_ROWS else 1)
    parts = [(is_sampled & (fold != k), fold == k) for k in tried]

    def error(leaf_rows: int, fitted: Array, held: Array) -> float:
        if not (fitted.any() and held.any()):
            return 0.0
        found = grow(leaf_rows, fitted).outputs(lesson.x[held], threads=1)
        wanted = truth.label[held, None]
        if truth.classes:
            wanted = wanted == np.unique(truth.label[fitted])
        return float(truth.weight[held] @ np.square(found - wanted).sum(axis=1))

    errors: dict[int, float] = {}
    leaf_rows = largest_leaf_rows(len(truth))
    while leaf_rows:
        errors[leaf_rows] = sum(error(leaf_rows, *part) for part in parts)
        if errors[leaf_rows] > min(errors.values()) * _CLEARLY_WORSE:
            break
        leaf_rows //= 2
    return min(errors, key=errors.__getitem__)


def fit_forest(spec: ModelSpec, lesson: Lesson) -> Trees:
    truth, is_term = lesson.truth, lesson.is_term
    sizes = np.bincount(truth.label) if truth.classes else ()
    defaults: dict[str, Any] = {
        "n_estimators": min(_MOST_TREES, _ROWS_PER_FOREST // min(len(truth), ROWS_PER_TREE)),
        "min_samples_leaf": forest_leaf_rows(len(truth), tuple(sizes), bool(is_term.all())),
        "max_features": "sqrt" if truth.classes or is_term.any() else 0.5,
    }
    if is_term.any() and not is_term.all():
        defaults["max_features"] = math.ceil(np.where(is_term, _TERM_SHARE, 0.5).sum())
    if len(truth) > ROWS_PER_TREE and spec.params.get("bootstrap", True):
        defaults["max_samples"] = ROWS_PER_TREE
    forest = build(_estimator(spec, truth.classes), defaults | spec.params, lesson)
    return Trees.joined(list(_batches(forest, lesson)))


def _batches(forest: Any, lesson: Lesson) -> Iterator[Trees]:
    """One stream of seeds serves all batches, so the trees are those of a single fit."""
    count, examples = forest.n_estimators, _examples(lesson, _alike_together(lesson))
    cells = min(len(lesson.truth), ROWS_PER_TREE) * max(lesson.truth.classes, 1)
    size = max(lesson.threads, _CELLS_AT_ONCE // cells)
    seeds = np.random.RandomState(forest.random_state)
    forest.set_params(n_jobs=lesson.threads, random_state=seeds, warm_start=False, oob_score=False)
    for grown in range(0, count, size):
        yield Trees.of(forest.set_params(n_estimators=min(size, count - grown)).fit(*examples))


def _alike_together(lesson: Lesson) -> Array | slice:
    """All rows, in the order of a quick tree's leaves.

    A node's rows then lie close in memory and partly sorted, so large trees grow faster.
    """
    x, label = lesson.x, lesson.truth.label
    if len(label) < MANY_ROWS or sparse.issparse(x):
        return slice(None)
    step = len(label) // _SORTING_ROWS
    quick = library("sklearn.tree").DecisionTreeRegressor(
        min_samples_leaf=3, max_features="sqrt", random_state=0
    )
    return np.argsort(quick.fit(x[::step], label[::step]).apply(x), kind="stable")


def _examples(lesson: Lesson, rows: Array | slice) -> tuple[Matrix, Array, Array | None]:
    """The arguments of `fit`."""
    x, weight = lesson.x[rows], None if lesson.weight is None else lesson.weight[rows]
    return (
        x.tocsc() if sparse.issparse(x) else np.asfortranarray(x),
        lesson.truth.label[rows],
        weight,
    )
