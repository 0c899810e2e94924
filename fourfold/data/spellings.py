"""The different cells of a text column, and which of them mean a missing value."""

import math
from collections.abc import Collection
from dataclasses import dataclass

import polars as pl

from fourfold.data.cells import HEAD_ROWS, Cells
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
NO_CELLS = pl.DataFrame(schema={"cell": pl.String, "rows": pl.Int64, "text": pl.String})


@dataclass(frozen=True)
class Spellings:
    counts: pl.DataFrame
    """`cell` as written, `text` without padding, and `rows`."""
    text: pl.Expr
    """The column's cells without padding."""
    one_in: int = 1
    """Above 1, `counts` holds only every so-many-th spelling, chosen by its content."""

    def with_unread(self, cells: Cells, name: str, value: pl.Expr) -> "Spellings":
        """A sample, and whatever else a reading taken from that sample could not read."""
        unread = spellings(cells, name, value.is_null()).counts
        return Spellings(pl.concat([self.counts, unread]).unique("cell"), self.text)

    def missing_words(self, extra: Collection[str]) -> list[str]:
        """What means a missing value among these words."""
        texts = self.counts["text"]
        codes = (texts.str.contains(REGION_CODE) & ~texts.is_in(ANSWERS)).any()
        return [*(word for word in MISSING if not (codes and word == "NA")), *extra]

    def filled(self, extra: Collection[str]) -> pl.DataFrame:
        """The counts without the cells that would be missing among numbers."""
        if self.counts.is_empty():
            return self.counts
        return self.counts.filter(~is_blank(pl.col("text"), extra))


def is_blank(text: pl.Expr, extra: Collection[str]) -> pl.Expr:
    """Whether a cell would be missing among numbers or times."""
    words = [*MISSING_AMONG_NUMBERS, *(word.lower() for word in extra)]
    return text.str.to_lowercase().is_in(words).fill_null(True)


def are_strays(words: pl.DataFrame, rows: int, different: int) -> bool:
    """Whether these words are slips among so many rows of numbers or times.

    The counts 0, 1, 2 and 3+ are categories; one "x" among them, or "unknown" among ages, is not.
    """
    strays = int(words["rows"].sum())
    rare = strays <= max(1, RARE * rows) and rows >= 2 * strays
    varied = different >= MANY_VALUES
    if words.height <= FEW_WORDS:
        return rare or (varied and rows > strays)
    codes = words.height > MANY_WORDS or words["text"].str.contains(SERIAL).sum() > FEW_WORDS
    return strays <= (MINOR if varied and not codes else VERY_RARE) * rows


def spellings(cells: Cells, name: str, among: pl.Expr | None = None) -> Spellings:
    frame = cells.frame if among is None else cells.frame.filter(among)
    text, cell = cells.text(name), pl.col("cell")
    column = frame.select(cell=text).drop_nulls()
    if among is not None and cells.held:
        column = column.collect().lazy()
    kept = pl.lit(True)
    if (one_in := _one_in(column, cells.held)) > 1:
        kept = (cell.hash() % one_in == 0) | (cell.str.len_bytes() > MAX_CELL_BYTES)
    grouped = column.filter(kept).group_by("cell").agg(rows=pl.len().cast(pl.Int64))
    counts = grouped.with_columns(text=cell.str.strip_chars(PADDING)).collect()
    if (counts["cell"].str.len_bytes() > MAX_CELL_BYTES).any():
        problem = f", longer than the limit of {MAX_CELL_BYTES:,} bytes"
        cells.refuse(name, text.str.len_bytes() > MAX_CELL_BYTES, problem, "Shorten it.")
    padded = one_in > 1 or (counts["cell"] != counts["text"]).any()
    return Spellings(counts, text.str.strip_chars(PADDING) if padded else text, one_in)


def _one_in(column: pl.LazyFrame, held: bool) -> int:
    """What share of its spellings is enough to judge a column by, as one in so many."""
    if held and column.head(HEAD_ROWS).collect().n_unique() < REPETITIVE * HEAD_ROWS:
        return 1
    different = column.select(pl.col("cell").approx_n_unique()).collect().item()
    return max(1, math.ceil(different / MAX_SPELLINGS))
