"""The different cells of a text column, and which of them mean a missing value."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import polars as pl

from fourfold.data.cells import Cells
from fourfold.data.limits import MAX_CELL_BYTES
from fourfold.data.names import PADDING

MISSING = (
    "", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "#N/A", "\\N", "?",
)  # fmt: skip
"""Missing in any column."""
MISSING_AMONG_NUMBERS = (
    *(word.lower() for word in MISSING),
    "none", "nil", "n.a.", "missing", "(null)", "-", "--", "–", "—", ".", "..",
    "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!",
)  # fmt: skip
"""Missing among numbers and times, in any letter case. Among words, `None` is a word."""
REGION_CODE = "^([A-Z]{2}|EMEA|APAC|LATAM)$"
"""Beside such codes, NA is Namibia or North America."""
ANSWERS = ("NA", "NO", "SI", "JA", "OK", "NG")
"""These look like such codes, but beside YES and NO, NA is no third answer."""
SERIAL = r"\pL.*[0-9]|[0-9].*\pL"
"""A code such as C5363, whose column may hold codes of digits alone too."""
MAX_SPELLINGS = 20_000
REPETITIVE = 0.9
FEW_WORDS, MANY_WORDS = 3, 100
MANY_VALUES = 20
MINOR, RARE, VERY_RARE = 0.1, 0.02, 0.001
CELL = pl.col("cell")
BARE = CELL.str.strip_chars(PADDING)


@dataclass(frozen=True)
class Spellings:
    """The series have one entry for each different cell."""

    column: pl.LazyFrame
    """Every row's `cell`."""
    text: pl.Expr
    """The column's cells without padding."""
    cells: pl.Series
    texts: pl.Series
    """Without padding."""
    blank: pl.Series
    """Whether it would be missing among numbers or times."""
    one_in: int = 1
    """Above 1, these are only every so-many-th spelling, by its content, and the missing words."""

    @classmethod
    def none(cls, text: pl.Expr) -> Self:
        words = pl.Series(dtype=pl.String)
        return cls(pl.LazyFrame(), text, words, words, pl.Series(dtype=pl.Boolean))

    def __len__(self) -> int:
        return len(self.cells)

    @cached_property
    def rows(self) -> int:
        """How many rows hold one of these. It takes a pass, which most columns never need."""
        return int(self.column.select(_is_among(self.cells).sum()).collect().item()) if self else 0

    @property
    def filled(self) -> Self:
        return self.where(~self.blank)

    def where(self, kept: pl.Series) -> Self:
        if kept.all(ignore_nulls=False):
            return self
        cells, texts, blank = (series.filter(kept) for series in self._series)
        return replace(self, cells=cells, texts=texts, blank=blank)

    def like(self, pattern: str) -> pl.Series:
        # Even on no texts, a query takes time, and a wide table asks thousands.
        return self.texts.str.contains(pattern) if self else self.blank

    def joined(self, other: "Spellings") -> "Spellings":
        """A sample, with the cells that a reading taken from that sample could not read."""
        cells, texts, blank = map(pl.concat, zip(self._series, other._series, strict=True))
        both = Spellings(self.column, self.text, cells, texts, blank)
        return both.where(cells.is_first_distinct())

    def missing_words(self, extra: Collection[str]) -> list[str]:
        """What means a missing value among these words."""
        is_code = (self.texts == "NA").any() and self._any(
            CELL.str.contains(REGION_CODE) & ~CELL.is_in(ANSWERS)
        )
        return [*(word for word in MISSING if not (is_code and word == "NA")), *extra]

    def has_decomposed(self) -> bool:
        """Whether an accent or a Hangul syllable is stored in parts somewhere."""
        wide = pl.when(CELL.str.len_chars() < CELL.str.len_bytes()).then(CELL)
        return self._any(wide.str.normalize("NFC") != wide)

    def _any(self, condition: pl.Expr) -> bool:
        """Of any text in the column. A sample cannot show that there is none."""
        if self.one_in == 1:
            return bool(self.texts.to_frame("cell").select(condition.any()).item())
        return bool(self.column.select(BARE).select(condition.any()).collect().item())

    @property
    def _series(self) -> tuple[pl.Series, pl.Series, pl.Series]:
        return self.cells, self.texts, self.blank


def is_blank(text: pl.Expr, extra: Collection[str]) -> pl.Expr:
    """Whether a cell would be missing among numbers or times."""
    words = [*MISSING_AMONG_NUMBERS, *(word.lower() for word in extra)]
    return text.str.to_lowercase().is_in(words).fill_null(True)


def are_strays(words: Spellings, rows: int, different: int) -> bool:
    """Whether these words are slips among so many rows of numbers or times.

    The counts 0, 1, 2 and 3+ are categories; one "x" among them, or "unknown" among ages, is not.
    """
    strays = words.rows
    rare = strays <= max(1, RARE * rows) and rows >= 2 * strays
    varied = different >= MANY_VALUES
    if len(words) <= FEW_WORDS:
        return rare or (varied and rows > strays)
    codes = len(words) > MANY_WORDS or words.like(SERIAL).sum() > FEW_WORDS
    return strays <= (MINOR if varied and not codes else VERY_RARE) * rows


def spellings(
    cells: Cells, name: str, missing: Collection[str], where: pl.Expr | None = None
) -> Spellings:
    """Of all rows, or of those where a condition on the cell holds."""
    text = cells.text(name)
    rows = cells if where is None else cells.where(where)
    column, head = rows.frame.select(cell=text), rows.head.select(cell=text).drop_nulls()
    known = head.unique()
    repetitive = cells.held and known.height < REPETITIVE * head.height
    # Most rows repeat one of the first, and telling so is several times faster than grouping.
    new = ~_is_among(known.to_series())
    if (one_in := 1 if repetitive else _one_in(column)) > 1:
        known = known.clear()
        new = (CELL.hash() % one_in == 0) | BARE.is_in([*MISSING, *missing]) | _is_too_long(CELL)
    others = column.filter(new).group_by(hash=CELL.hash()).agg(CELL.first()).drop("hash").collect()
    found, texts, blank, too_long = known.vstack(others.drop_nulls()).select(
        CELL, text=BARE, blank=is_blank(BARE, missing), long=_is_too_long(CELL)
    )
    if too_long.any():
        problem = f", longer than the limit of {MAX_CELL_BYTES:,} bytes"
        cells.refuse(name, _is_too_long(text), problem, "Shorten it.")
    padded = one_in > 1 or (found != texts).any()
    stripped = text.str.strip_chars(PADDING) if padded else text
    return Spellings(cells.frame.select(cell=text), stripped, found, texts, blank, one_in)


def _is_among(cells: pl.Series) -> pl.Expr:
    """Whole numbers are compared faster than texts, and two texts that differ share no hash."""
    return CELL.hash().is_in(cells.hash().implode())


def _is_too_long(text: pl.Expr) -> pl.Expr:
    return text.str.len_bytes() > MAX_CELL_BYTES


def _one_in(column: pl.LazyFrame) -> int:
    """What share of its spellings is enough to judge a column by, as one in so many."""
    different = column.select(CELL.approx_n_unique()).collect().item()
    return max(1, math.ceil(different / MAX_SPELLINGS))
