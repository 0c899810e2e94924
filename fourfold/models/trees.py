"""Decision trees and random forests: grown by scikit-learn, kept as plain arrays."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from fourfold.config.models import ModelSpec
from fourfold.metrics.predictions import Array
from fourfold.models.lesson import Lesson, Matrix
from fourfold.models.libraries import library
from fourfold.models.parameters import build, check_estimator

_CLASSES = {
    "decision_tree": ("sklearn.tree", "DecisionTree"),
    "random_forest": ("sklearn.ensemble", "RandomForest"),
}
_ROWS_PER_TREE = 130_000
"""The most rows that one tree of a forest draws; other trees see the others."""
_ROWS_PER_FOREST = 5_200_000
"""A forest of large trees has fewer of them, which costs less accuracy than smaller trees do."""
_MOST_TREES = 100
_CLASS_LEAF, _VALUE_LEAF = 0.38, 0.2
"""The rows in a forest's leaf, as a multiple of the fourth root of the tree's rows."""
_TERM_SHARE = 0.15
"""Of the terms, per split. At the usual root, they would crowd out the other columns."""
_PRUNING_ROWS = 20_000
_PRUNING_FOLDS = 4
_FEW_ROWS = 2_000
"""With more rows, one of the folds is enough to choose by."""
_CLEARLY_WORSE = 1.002


@dataclass(frozen=True)
class Trees:
    """The nodes of all trees, one tree after another. A row gets the mean of its leaves."""

    starts: Array
    """Each tree's first node, then the number of nodes."""
    left: Array
    """A child's number within its tree; -1 at a leaf."""
    right: Array
    feature: Array
    threshold: Array
    """Values up to this go left."""
    values: Matrix
    """The mean output of each node's training rows. Sparse, as deep nodes hold few classes."""
    width: int

    def __post_init__(self) -> None:
        # Compiled code follows these numbers unchecked.
        sizes = np.diff(self.starts)
        own = np.arange(len(self.left)) - np.repeat(self.starts[:-1], sizes)
        is_sound = (self.feature >= 0) & (self.feature < self.width)
        for child in (self.left, self.right):
            is_sound &= (child > own) & (child < np.repeat(sizes, sizes))
        if not (sizes.all() and (is_sound | (self.left == -1)).all()):
            raise ValueError("a tree's nodes do not fit together")

    @classmethod
    def of(cls, estimator: Any) -> "Trees":
        trees = [one.tree_ for one in getattr(estimator, "estimators_", [estimator])]

        def joined(name: str, dtype: type) -> Array:
            return np.concatenate([getattr(tree, name) for tree in trees]).astype(dtype)

        return cls(
            starts=np.cumsum([0, *(tree.node_count for tree in trees)]),
            left=joined("children_left", np.int32),
            right=joined("children_right", np.int32),
            feature=joined("feature", np.int32),
            threshold=joined("threshold", np.float64),
            values=sparse.vstack([sparse.csr_array(t.value[:, 0]) for t in trees], format="csr"),
            width=int(estimator.n_features_in_),
        )

    @cached_property
    def _walkers(self) -> list[Any]:
        """scikit-learn's compiled trees, which find leaves several times faster than NumPy."""
        # Their constructor and node fields differ by release, so a stump of this one shows both.
        stump = library("sklearn.tree").DecisionTreeRegressor(random_state=0)
        make, arguments, blank = stump.fit(np.zeros((1, self.width)), [0]).tree_.__reduce__()
        walkers = []
        for start, end in pairwise(self.starts):
            nodes = np.zeros(end - start, dtype=blank["nodes"].dtype)
            nodes["left_child"], nodes["right_child"] = self.left[start:end], self.right[start:end]
            nodes["feature"], nodes["threshold"] = (
                self.feature[start:end],
                self.threshold[start:end],
            )
            state = {"nodes": nodes, "node_count": len(nodes), "max_depth": len(nodes)}
            walkers.append(make(*arguments))
            walkers[-1].__setstate__(state | {"values": np.zeros((len(nodes), 1, 1))})
        return walkers

    def _leaves(self, x: Matrix, threads: int) -> Array:
        """A row per tree."""
        if x.shape[1] != self.width:
            raise ValueError(f"the trees take {self.width} features, not {x.shape[1]}")
        x = sparse.csr_matrix(x) if sparse.issparse(x) else x
        with ThreadPoolExecutor(threads) as pool:
            leaves = list(pool.map(lambda walker: walker.apply(x), self._walkers))
        return np.array(leaves) + self.starts[:-1, None]

    def outputs(self, x: Matrix, threads: int) -> Array:
        leaves = self._leaves(x, threads)
        cells = (np.ones(leaves.size), leaves.T.ravel(), np.arange(x.shape[0] + 1) * len(leaves))
        reached = sparse.csr_array(cells, shape=(x.shape[0], len(self.left)))
        return (reached @ self.values).toarray() / len(leaves)

    @cached_property
    def _parents(self) -> Array:
        offset = np.repeat(self.starts[:-1], np.diff(self.starts))
        inner, parents = np.flatnonzero(self.left >= 0), np.full(len(self.left), -1)
        for child in (self.left, self.right):
            parents[child[inner] + offset[inner]] = inner
        return parents

    def pushes(self, x: Matrix, toward: Array) -> Array:
        """Each step on a row's path changes the expected output; the split's feature gets that."""
        leaves = self._leaves(x, threads=1)
        node, row = leaves.ravel(), np.tile(np.arange(x.shape[0]), len(leaves))
        pushes = np.zeros(x.shape)
        while (is_below := self._parents[node] >= 0).any():
            node, row = node[is_below], row[is_below]
            parent = self._parents[node]
            step = self.values[node, toward[row]] - self.values[parent, toward[row]]
            np.add.at(pushes, (row, self.feature[parent]), step)
            node = parent
        return pushes / len(leaves)


def _estimator(spec: ModelSpec, classes: int) -> Any:
    module, name = _CLASSES[spec.kind]
    return getattr(library(module), name + ("Classifier" if classes else "Regressor"))


def check_trees(key: str, spec: ModelSpec, classes: int) -> None:
    check_estimator(key, _estimator(spec, classes), spec.params)


def fit_tree(spec: ModelSpec, lesson: Lesson) -> Trees:
    def grow(leaf_rows: int, rows: Array | slice) -> Trees:
        params = {"min_samples_leaf": leaf_rows} | spec.params
        return _grow(build(_estimator(spec, lesson.truth.classes), params, lesson), lesson, rows)

    is_given = "min_samples_leaf" in spec.params
    return grow(1 if is_given else _best_leaf_rows(grow, lesson), slice(None))


def _best_leaf_rows(grow: Callable[[int, Array], Trees], lesson: Lesson) -> int:
    """Tries ever smaller leaves on a sample, until the error on held-out training rows rises."""
    truth = lesson.truth
    share = min(1.0, _PRUNING_ROWS / len(truth))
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
    leaf_rows = round(2 * math.sqrt(share * len(truth)))
    while leaf_rows:
        errors[leaf_rows] = sum(error(leaf_rows, *part) for part in parts)
        if errors[leaf_rows] > min(errors.values()) * _CLEARLY_WORSE:
            break
        leaf_rows //= 2
    return min(errors, key=errors.__getitem__)


def fit_forest(spec: ModelSpec, lesson: Lesson) -> Trees:
    rows = min(len(lesson.truth), _ROWS_PER_TREE)
    defaults: dict[str, Any] = {
        "n_estimators": min(_MOST_TREES, _ROWS_PER_FOREST // rows),
        "min_samples_leaf": _forest_leaf_rows(lesson, rows),
        "max_features": "sqrt" if lesson.truth.classes or lesson.is_term.any() else 0.5,
    }
    if lesson.is_term.any() and not lesson.is_term.all():
        defaults["max_features"] = math.ceil(np.where(lesson.is_term, _TERM_SHARE, 0.5).sum())
    if len(lesson.truth) > _ROWS_PER_TREE and spec.params.get("bootstrap", True):
        defaults["max_samples"] = _ROWS_PER_TREE
    forest = build(_estimator(spec, lesson.truth.classes), defaults | spec.params, lesson)
    return _grow(forest.set_params(n_jobs=lesson.threads), lesson, slice(None))


def _forest_leaf_rows(lesson: Lesson, rows: int) -> int:
    """Leaves grow slowly with the rows. Many classes, rare classes and words need small ones."""
    truth, factor = lesson.truth, _VALUE_LEAF
    if truth.classes:
        typical = int(np.quantile(np.bincount(truth.label), 0.5, method="lower"))
        rows, factor = min(rows, truth.classes**2 * typical), _CLASS_LEAF / (truth.classes - 1)
    return 1 if lesson.is_term.all() else max(1, round(factor * rows**0.25))


def _grow(estimator: Any, lesson: Lesson, rows: Array | slice) -> Trees:
    x = lesson.x[rows]
    x = x.tocsc() if sparse.issparse(x) else np.asfortranarray(x)
    weight = None if lesson.weight is None else lesson.weight[rows]
    return Trees.of(estimator.fit(x, lesson.truth.label[rows], sample_weight=weight))
