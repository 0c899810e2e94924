"""What a learner is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

import numpy as np

from fourfold.metrics.predictions import Array

Matrix = Any
"""Encoded rows: a NumPy array or a SciPy CSR array."""
Params = Mapping[str, Any]
Output = Literal["probability", "score", "prediction"]
"""What a classifier gives: probabilities, scores on a scale of its own, or only its decisions."""


@dataclass(frozen=True)
class Truth:
    """What is known of some training rows besides their inputs."""

    label: Array
    classes: int
    """0 in regression."""
    weight: Array
    cluster: Array | None = None

    def __len__(self) -> int:
        return len(self.label)

    def take(self, rows: Array) -> "Truth":
        cluster = None if self.cluster is None else self.cluster[rows]
        return replace(self, label=self.label[rows], weight=self.weight[rows], cluster=cluster)

    def places(self, seed: int | tuple[int, ...]) -> Array:
        """A random place between 0 and 1 for each row, by which to cut the rows into parts.

        A cluster has one place, and each class is spread evenly over the range.
        """
        first = unit = np.arange(len(self))
        if self.cluster is not None:
            # Numbered by first appearance, as the codes may depend on the order of the source.
            _, starts, codes = np.unique(self.cluster, return_index=True, return_inverse=True)
            first, unit = np.unique(starts[codes], return_inverse=True)
        stratum = self.label[first] if self.classes else np.zeros(len(first), dtype=np.int64)
        if np.bincount(stratum).max() == 1:
            stratum = np.zeros_like(stratum)
        sizes = np.bincount(stratum)
        shuffled = np.random.default_rng(seed).permutation(len(first))
        order = shuffled[np.argsort(stratum[shuffled], kind="stable")]
        rank = np.empty(len(first))
        rank[order] = np.arange(len(first))
        rank -= (np.cumsum(sizes) - sizes)[stratum]
        return ((rank + 0.5) / sizes[stratum])[unit]

    def folds(self, count: int, seed: int | tuple[int, ...]) -> list[Array]:
        """Masks of up to `count` parts of the rows, none of them empty or the whole."""
        fold = (self.places(seed) * count).astype(np.int64)
        masks = (fold == k for k in range(count))
        return [mask for mask in masks if 0 < mask.sum() < len(self)]


@dataclass(frozen=True, kw_only=True)
class Lesson:
    x: Matrix
    truth: Truth
    """Every class has rows, and the weights are positive with a mean of 1."""
    is_term: Array
    """Marks the columns of `x` that come from text."""
    seed: int
    threads: int

    @property
    def weight(self) -> Array | None:
        """None where all rows weigh the same."""
        weight = self.truth.weight
        return None if weight.min() == weight.max() else weight

    def random_state(self, params: Params) -> int:
        """A `random_state` among the parameters must not make every refit the same."""
        return int(self.seed + (params.get("random_state") or 0)) % 2**32


class Learner(Protocol):
    def outputs(self, x: Matrix, threads: int) -> Array:
        """A column per class, or one column of values. A row never depends on the other rows."""

    def pushes(self, x: Matrix, toward: Array) -> Array | None:
        """How far each cell of `x` raised its row's output number `toward`, if that is known."""
