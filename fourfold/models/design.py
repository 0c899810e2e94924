"""From features to the matrix that a learner takes."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from fourfold.metrics.predictions import Array
from fourfold.models.categories import STAND_INS, Category
from fourfold.models.inputs import Features
from fourfold.models.layout import Layout
from fourfold.models.lesson import Matrix, Truth
from fourfold.models.numbers import Number, Time, as_sparse, side_by_side
from fourfold.models.text import Words

Encoder = Number | Time | Category | Words
Blocks = dict[str, Matrix]
"""Each feature's encoded columns; for a category, still its codes."""


@dataclass(frozen=True)
class Design:
    names: tuple[str, ...]
    encoders: tuple[Encoder, ...]
    widths: tuple[int, ...]
    additive: bool
    sparse: bool
    floors: Array | None
    """For a learner that takes no negative number: what to take from each column."""

    @classmethod
    def fit(
        cls, features: Features, texts: Collection[str], truth: Truth, layout: Layout
    ) -> tuple["Design", Matrix]:
        """The design, and the matrix of the training rows."""
        fitted = [_fit(values, name in texts, truth, layout) for name, values in features.items()]
        encoders, blocks = zip(*fitted, strict=True)
        widths = tuple(block.shape[1] for block in blocks)
        floors = None if layout.signed else np.concatenate([_floors(block) for block in blocks])
        design = cls(tuple(features), encoders, widths, layout.additive, layout.sparse, floors)
        return design, design._matrix(list(blocks))

    @property
    def is_term(self) -> Array:
        return np.repeat([isinstance(encoder, Words) for encoder in self.encoders], self.widths)

    def blocks(self, features: Features) -> Blocks:
        """Encodes the features given, which need not be all."""
        return {
            name: (encoder.codes if isinstance(encoder, Category) else encoder.encode)(values)
            for name, encoder in zip(self.names, self.encoders, strict=True)
            if (values := features.get(name)) is not None
        }

    def apply(self, blocks: Blocks, function: Callable[[Matrix, Array], Array]) -> Array:
        """Calls `function` with a matrix and the rows that it holds.

        Whatever code an unseen category got, a tree would send it along with some known one. So
        its row is tried with several known categories in its place, and gets their mean result.
        """
        pairs = [(e, blocks[name]) for name, e in zip(self.names, self.encoders, strict=True)]
        rows = np.arange(pairs[0][1].shape[0])
        result = function(self._matrix([_standing_in(*pair, 0) for pair in pairs]), rows)
        unseen = [codes < 0 for encoder, codes in pairs if isinstance(encoder, Category)]
        if unseen and len(rows := np.flatnonzero(np.any(unseen, axis=0))):
            pairs = [(encoder, block[rows]) for encoder, block in pairs]
            for turn in range(1, STAND_INS):
                matrix = self._matrix([_standing_in(*pair, turn) for pair in pairs])
                result[rows] += function(matrix, rows)
            result[rows] /= STAND_INS
        return result

    def _matrix(self, blocks: list[Matrix]) -> Matrix:
        matrix = side_by_side(blocks, np.float64 if self.additive else np.float32)
        if self.floors is not None:
            # The columns of numbers store every cell, and the other columns' floor is 0.
            matrix = as_sparse(matrix)
            matrix.data = np.maximum(matrix.data - self.floors[matrix.indices], 0)
        return matrix.toarray() if sparse.issparse(matrix) and not self.sparse else matrix


def _fit(values: pl.Series, is_text: bool, truth: Truth, layout: Layout) -> tuple[Encoder, Matrix]:
    encoder: Number | Time | Words
    if values.dtype != pl.String:
        encoder = (Time if values.dtype == pl.Datetime else Number).fit(values, layout)
    elif is_text:
        encoder = Words.fit(values, truth, layout)
    else:
        return Category.fit(values, truth, layout)
    return encoder, encoder.encode(values)


def _floors(block: Matrix) -> Array:
    least = block.min(axis=0)
    return np.minimum(least.toarray() if sparse.issparse(least) else least, 0)


def _standing_in(encoder: Encoder, block: Matrix, turn: int) -> Matrix:
    if not isinstance(encoder, Category):
        return block
    return encoder.encode(np.where(block < 0, encoder.stand_ins[turn], block))
