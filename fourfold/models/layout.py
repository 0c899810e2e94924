"""How a family of learners likes its features."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Layout:
    additive: bool
    """Numbers at unit variance, a column per category and TF-IDF, as sums and distances need.

    Otherwise the layout for trees: one ordered number per category, and terms as present or not.
    """
    terms: int
    """The most terms that a text column keeps."""
    sparse: bool = True
    """Whether the learner takes a sparse matrix."""
    signed: bool = True
    """Whether it takes negative numbers."""


ADDITIVE = Layout(additive=True, terms=30_000)
TREES = Layout(additive=False, terms=1_000)
