"""A column of words: a category, or free text."""

import polars as pl

from fourfold.data.reading import RawColumn, Reading

WORD = r"\S*\pL\S*"
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{2}"
"""Scripts without spaces, where two characters are about a word."""
FREE_TEXT = (
    # The least words a value, different values, and different values a row.
    (3.0, 5, 0.5),
    (1.5, 30, 0.5),
    (4.0, 100, 0.0),
)


def read_words(column: RawColumn) -> Reading:
    every = column.every
    missing = every.missing_words(column.data.missing)
    is_missing = every.texts.is_in(missing) if every.blank.any() else every.blank
    texts, absent, value = every.where(~is_missing).texts, every.where(is_missing), every.text
    if absent:
        value = pl.when(~value.is_in(missing)).then(value)
    if every.has_decomposed():
        value = value.str.normalize("NFC")
    different = texts.n_unique() * every.one_in
    rows = column.cells.survey(column.cells.text(column.name).count())[0] - absent.rows
    uniqueness = different / max(rows, 1)
    is_text = column.data.text is None and _is_free_text(texts, different, uniqueness)
    return Reading(column.given or ("text" if is_text else "category"), value, uniqueness)


def _is_free_text(texts: pl.Series, different: int, uniqueness: float) -> bool:
    least = [
        words for words, values, share in FREE_TEXT if different >= values and uniqueness >= share
    ]
    if not least:
        return False
    words = (texts.str.count_matches(WORD) + texts.str.count_matches(UNSPACED)).sum()
    return words >= min(least) * len(texts)
