"""Text as features: words, pairs of words, and the short runs of characters within words.

Runs of characters find the stem of a Korean word under its endings, and survive misspellings.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy import sparse

from fourfold.metrics.predictions import Array
from fourfold.models.layout import Layout
from fourfold.models.lesson import Matrix, Truth
from fourfold.models.numbers import one_hot

_WORD = r"\w+|[^\w\s]"
_RUNS = (2, 3, 4)
_WHOLE = "\t"
"""Starts the term of a whole word or pair. No run of characters holds it."""
_LONGEST_WORD = 200
_VOCABULARY_CHARACTERS = 5_000_000
"""The terms are chosen from a sample of the training rows with about this much text."""
_BATCH_CHARACTERS = 2_000_000
_LEAST_ROWS = 2
_CLASSIFYING_LENGTH = 4.0
"""A text's length as a vector. At 1, the penalty that suits other columns smothers its words."""


@dataclass(frozen=True)
class Words:
    terms: tuple[str, ...]
    rarity: Array | None
    """Each term's inverse document frequency; None to give only whether a term is present."""
    length: float

    @classmethod
    def fit(cls, texts: pl.Series, truth: Truth, layout: Layout) -> "Words":
        places = replace(truth, cluster=None).places(seed=0)
        share = _VOCABULARY_CHARACTERS / max(_characters(texts).sum(), 1)
        sample = np.flatnonzero(places <= max(share, places.min()))
        tokens, counts = _tokens(texts[sample])
        pairs = _terms_of(tokens)
        terms = pairs["term"].unique().sort()
        present = (counts @ _incidence(pairs, len(tokens), terms)).sign()
        rows = present.sum(axis=0)
        merit = rows if layout.additive else _association(present, truth.take(sample))
        best = np.argsort(-merit, kind="stable")
        best = best[rows[best] >= _LEAST_ROWS]
        if not layout.additive:
            # The runs of one word often occur in the very same rows; a tree needs one of them.
            fingerprint = np.random.default_rng(0).random(len(sample)) @ present
            best = best[np.sort(np.unique(fingerprint[best], return_index=True)[1])]
        kept = np.sort(best[: layout.terms])
        rarity = np.log((1 + len(sample)) / (1 + rows[kept])) + 1 if layout.additive else None
        return cls(tuple(terms[kept]), rarity, _CLASSIFYING_LENGTH if truth.classes else 1.0)

    @cached_property
    def _terms(self) -> pl.Series:
        return pl.Series(self.terms, dtype=pl.String)

    def _parse(self, texts: pl.Series) -> tuple[pl.Series, Matrix, Matrix]:
        """The distinct tokens, their counts in each text, and the terms' counts in each token."""
        tokens, counts = _tokens(texts)
        return tokens, counts, _incidence(_terms_of(tokens), len(tokens), self._terms)

    def encode(self, texts: pl.Series) -> Matrix:
        batch = np.cumsum(_characters(texts)) // _BATCH_CHARACTERS
        batches = np.split(np.arange(len(texts)), np.flatnonzero(np.diff(batch)) + 1)
        return sparse.vstack([self._encode(texts[rows]) for rows in batches], format="csr")

    def _encode(self, texts: pl.Series) -> Matrix:
        _, counts, incidence = self._parse(texts)
        block = counts @ incidence
        block.sort_indices()
        if self.rarity is None:
            return block.sign()
        block.data = (1 + np.log(block.data)) * self.rarity[block.indices]
        lengths = np.sqrt(block.power(2) @ np.ones(block.shape[1]))
        block.data *= self.length / np.repeat(lengths, np.diff(block.indptr))
        return block

    def by_word(self, texts: pl.Series, pushes: Array) -> list[dict[str | None, float]]:
        """Shares each term's push among the text's words that hold it. None gets the absent."""
        tokens, counts, incidence = self._parse(texts)
        names, found = tokens.to_list(), []
        for start, end, push in zip(counts.indptr, counts.indptr[1:], pushes, strict=False):
            held, times = counts.indices[start:end], counts.data[start:end]
            holds = incidence[held]
            total = times @ holds
            shares = times * (holds @ (push / np.maximum(total, 1)))
            words = {names[token]: float(share) for token, share in zip(held, shares, strict=True)}
            found.append({**words, None: float(push[total == 0].sum())})
        return found


def _characters(texts: pl.Series) -> Array:
    return texts.str.len_chars().fill_null(0).cast(pl.Int64).to_numpy()


def _tokens(texts: pl.Series) -> tuple[pl.Series, Matrix]:
    """The distinct words and pairs of words, and how often each text has each."""
    found = (
        texts.str.normalize("NFKC").str.to_lowercase().str.extract_all(_WORD).to_frame("word")
        .with_row_index("row").explode("word").drop_nulls()
    )  # fmt: skip
    words = found["word"].unique().sort()
    row = found["row"].to_numpy()
    word = found["word"].cast(pl.Enum(words)).to_physical().to_numpy().astype(np.int64)
    # Pairs are told apart as numbers, and only the distinct ones are spelt out.
    is_pair = row[:-1] == row[1:]
    keys, pair = np.unique((word[:-1] * len(words) + word[1:])[is_pair], return_inverse=True)
    first, second = np.divmod(keys, max(len(words), 1))
    tokens = pl.concat([words, words.gather(first) + " " + words.gather(second)])
    cells = np.concatenate([row, row[1:][is_pair]]), np.concatenate([word, len(words) + pair])
    return tokens, _counts(*cells, shape=(len(texts), len(tokens)))


def _terms_of(tokens: pl.Series) -> pl.DataFrame:
    token = pl.col("term")
    frame = tokens.to_frame("term").with_row_index("row")
    words = frame.filter(~token.str.contains(" ", literal=True))
    padded = words.with_columns(term=" " + token.str.head(_LONGEST_WORD) + " ")
    starts = padded.with_columns(start=pl.int_ranges(token.str.len_chars())).explode("start")
    runs = [
        starts.select("row", token.str.slice("start", size)).filter(token.str.len_chars() == size)
        for size in _RUNS
    ]
    return pl.concat([frame.with_columns(term=_WHOLE + token), *runs])


def _incidence(pairs: pl.DataFrame, rows: int, terms: pl.Series) -> Matrix:
    """Counts of the pairs of row and term, leaving out unknown terms."""
    known = pairs.join(terms.to_frame("term").with_row_index("column"), on="term")
    return _counts(known["row"].to_numpy(), known["column"].to_numpy(), shape=(rows, len(terms)))


def _counts(rows: Array, columns: Array, shape: tuple[int, int]) -> Matrix:
    cells = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((np.ones(len(rows)), cells), shape=shape)


def _association(present: Matrix, truth: Truth) -> Array:
    """How much of the labels' variance each term explains alone."""
    labels = one_hot(truth.label, truth.classes) if truth.classes else truth.label[:, None]
    rows, mean = present.sum(axis=0), labels.sum(axis=0) / max(len(truth), 1)
    sums = sparse.csr_array(present.T @ labels)
    excess = sums.power(2).sum(axis=1) - 2 * rows * (sums @ mean) + rows**2 * (mean @ mean)
    return excess / np.maximum(rows * (len(truth) - rows), 1)
