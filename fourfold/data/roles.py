"""Columns that would teach a model nothing: constants, row counters and identifiers."""

import re

import polars as pl

from fourfold.data.reading import Reading
from fourfold.records.table import Role

MIN_ROWS = 20
"""Below this, values that all differ say nothing."""
MIN_ROWS_FOR_GAPS = 200
NEARLY_ALL, MOST = 0.95, 0.5
DENSE_SPAN, DENSE_UNIQUENESS = 10, 0.98
"""Whole numbers drawn at random from ten times as many values repeat in 5% of the rows."""

IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|key)$|^(id|no\.?|nr\.?|#|row|index|idx|번호|순번|연번)$"
    r"|^row[\W_]?(number|num|no)$|^serial)|[a-z](Id|ID)$"
)
INDEX_NAME = re.compile(r"(?i)^(unnamed:? \d+|__index_level_\d+__)$")
MEASURE_NAME = re.compile(r"(?i)(^|[\W_])(age|year|yr|나이|연령|연도|년도)s?($|[\W_])")
YEARS = range(1500, 2200)

FEATURE: tuple[Role, None] = ("feature", None)


def infer_role(
    frame: pl.LazyFrame, head: pl.Series, name: str, reading: Reading
) -> tuple[Role, str | None]:
    """The role of a column that the config does not mention, and why if it is no feature.

    `head` holds its first values, under its name in `frame`.
    """
    column, value = frame.select(value=pl.col(head.name)), pl.col("value")
    # Two values among the first rows settle it, and spare reading the rest.
    if head.n_unique() == 1:
        survey = value.first().alias("first"), value.eq_missing(value.first()).all()
        first, constant = column.select(survey).collect().row(0)
        if constant:
            return "constant", "is empty" if first is None else "has one value in every row"
    if reading.type == "number":
        return _number_role(column, head, name)
    if reading.type == "category" and reading.uniqueness >= MOST:
        rows = column.select(value.count()).collect().item()
        if IDENTIFIER_NAME.search(name) or (reading.uniqueness >= NEARLY_ALL and rows >= MIN_ROWS):
            return "identifier", "names rows: its values hardly repeat"
    return FEATURE


def _number_role(column: pl.LazyFrame, head: pl.Series, name: str) -> tuple[Role, str | None]:
    value = pl.col("value")
    whole = (value == value.floor()).all()
    if MEASURE_NAME.search(name) or not head.to_frame("value").select(whole).item():
        return FEATURE
    survey = column.select(whole=whole, low=value.min(), high=value.max(), rows=value.count())
    is_whole, low, high, rows = survey.collect().row(0)
    if not (is_whole and rows):
        return FEATURE
    if INDEX_NAME.search(name) and low >= 0:
        return "counter", "numbers the rows"
    span, named = high - low + 1, bool(IDENTIFIER_NAME.search(name))
    if span < MOST * rows or (span > DENSE_SPAN * rows and not named):
        return FEATURE
    different = (
        column.drop_nulls()
        .select(value - low)
        .collect()
        .to_series()
        .cast(pl.Int64, strict=False)
        .n_unique()
    )
    unbroken = different == span and different >= NEARLY_ALL * rows
    if unbroken and (named or (low in (0, 1) and rows >= MIN_ROWS)):
        return "counter", "numbers the rows"
    if named and different >= MOST * rows:
        return "identifier", "names rows: its values hardly repeat"
    years = int(low) in YEARS and int(high) in YEARS
    if rows >= MIN_ROWS_FOR_GAPS and different >= DENSE_UNIQUENESS * rows and not years:
        return "counter", "numbers the rows"
    return FEATURE
