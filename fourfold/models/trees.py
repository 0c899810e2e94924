"""Decision trees and random forests, kept as plain arrays."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from fourfold.metrics.predictions import Array
from fourfold.models.lesson import Matrix
from fourfold.models.libraries import library

_MOST_DENSE_OUTPUTS = 4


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

        def of_all(name: str, dtype: type) -> Array:
            return np.concatenate([getattr(tree, name) for tree in trees]).astype(dtype)

        return cls(
            starts=np.cumsum([0, *(tree.node_count for tree in trees)]),
            left=of_all("children_left", np.int32),
            right=of_all("children_right", np.int32),
            feature=of_all("feature", np.int32),
            threshold=of_all("threshold", np.float64),
            values=sparse.vstack([sparse.csr_array(t.value[:, 0]) for t in trees], format="csr"),
            width=int(estimator.n_features_in_),
        )

    @classmethod
    def joined(cls, parts: Sequence["Trees"]) -> "Trees":
        sizes = np.concatenate([np.diff(part.starts) for part in parts])
        nodes = {
            name: np.concatenate([getattr(part, name) for part in parts])
            for name in ("left", "right", "feature", "threshold")
        }
        values = sparse.vstack([part.values for part in parts], format="csr")
        return cls(starts=np.cumsum([0, *sizes]), **nodes, values=values, width=parts[0].width)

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
            nodes["feature"] = self.feature[start:end]
            nodes["threshold"] = self.threshold[start:end]
            state = {"nodes": nodes, "node_count": len(nodes), "max_depth": len(nodes)}
            walkers.append(make(*arguments))
            walkers[-1].__setstate__(state | {"values": np.zeros((len(nodes), 1, 1))})
        return walkers

    def _leaves(self, x: Matrix, threads: int) -> Array:
        """A row per tree."""
        if x.shape[1] != self.width:
            raise ValueError(f"the trees take {self.width} features, not {x.shape[1]}")
        x = sparse.csr_matrix(x) if sparse.issparse(x) else x
        leaves = np.empty((len(self._walkers), x.shape[0]), dtype=np.int64)

        def walk(first: int) -> None:
            for tree in range(first, len(leaves), threads):
                leaves[tree] = self._walkers[tree].apply(x) + self.starts[tree]

        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(walk, range(threads)))
        return leaves

    @cached_property
    def _values(self) -> Matrix:
        """Quicker to look up when dense, which only a few outputs leave room for."""
        return self.values.toarray() if self.values.shape[1] <= _MOST_DENSE_OUTPUTS else self.values

    def outputs(self, x: Matrix, threads: int) -> Array:
        leaves = self._leaves(x, threads)
        cells = (np.ones(leaves.size), leaves.T.ravel(), np.arange(x.shape[0] + 1) * len(leaves))
        sums = sparse.csr_array(cells, shape=(x.shape[0], len(self.left))) @ self._values
        return (sums.toarray() if sparse.issparse(sums) else sums) / len(leaves)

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
            step = self._values[node, toward[row]] - self._values[parent, toward[row]]
            np.add.at(pushes, (row, self.feature[parent]), step)
            node = parent
        return pushes / len(leaves)
