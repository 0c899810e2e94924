"""From features to the matrix that a learner takes."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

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


@dataclass(frozen=True)
class Encoded:
    """Rows in which each unseen category has its first stand-in."""

    x: Matrix
    codes: dict[str, Array]
    """Of each category; -1 if it is unseen."""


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
        return design, design._finished(side_by_side(list(blocks), design._dtype))

    @property
    def is_term(self) -> Array:
        return np.repeat([isinstance(encoder, Words) for encoder in self.encoders], self.widths)

    @property
    def _dtype(self) -> type:
        return np.float64 if self.additive else np.float32

    @cached_property
    def _by_name(self) -> dict[str, tuple[Encoder, int, int]]:
        """Each feature's encoder, and where its columns start and end."""
        ends = pairwise(accumulate(self.widths, initial=0))
        return {n: (e, *span) for n, e, span in zip(self.names, self.encoders, ends, strict=True)}

    def encode(self, features: Features, rest: Encoded | None = None) -> Encoded:
        """The features need not be all, if `rest` has the same rows with the others."""
        blocks, codes = {}, dict(rest.codes) if rest else {}
        for name, values in features.items():
            encoder = self._by_name[name][0]
            if isinstance(encoder, Category):
                codes[name] = encoder.codes(values)
                blocks[name] = encoder.encode(codes[name])
            else:
                blocks[name] = encoder.encode(values)
        return Encoded(self._spliced(blocks, rest.x if rest else None), codes)

    def apply(self, encoded: Encoded, function: Callable[[Matrix, Array], Array]) -> Array:
        """Calls `function` with a matrix and the rows that it holds.

        Whatever code an unseen category got, a tree would send it along with some known one. So
        its row is tried with several known categories in its place, and gets their mean result.
        """
        result = function(self._finished(encoded.x), np.arange(encoded.x.shape[0]))
        unseen = [
            (name, encoder, encoded.codes[name])
            for name, encoder in zip(self.names, self.encoders, strict=True)
            if isinstance(encoder, Category) and encoded.codes[name].min(initial=0) < 0
        ]
        if unseen:
            rows = np.flatnonzero(np.any([codes < 0 for *_, codes in unseen], axis=0))
            x = encoded.x[rows]
            for turn in range(1, STAND_INS):
                blocks = {name: one.encode(codes[rows], turn) for name, one, codes in unseen}
                result[rows] += function(self._finished(self._spliced(blocks, x)), rows)
            result[rows] /= STAND_INS
        return result

    def _spliced(self, blocks: dict[str, Matrix], rest: Matrix) -> Matrix:
        """These features' columns, with those of `rest` around them."""
        pieces, done = [], 0
        for name in sorted(blocks, key=lambda name: self._by_name[name][1:]):
            _, start, end = self._by_name[name]
            pieces += [rest[:, done:start], blocks[name]] if done < start else [blocks[name]]
            done = end
        return side_by_side(pieces if rest is None else [*pieces, rest[:, done:]], self._dtype)

    def _finished(self, matrix: Matrix) -> Matrix:
        if self.floors is not None:
            # The columns of numbers store every cell, and the other columns' floor is 0.
            matrix = as_sparse(matrix).copy()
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
