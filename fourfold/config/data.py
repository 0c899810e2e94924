"""The `data` section: where the table is and what its columns mean."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from fourfold.config.section import Section, Text, Texts
from fourfold.records.table import ColumnType

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


class SqlSource(Section):
    url_env: str
    """The environment variable that holds the database URL."""
    query: str
    """The query whose rows are the table."""


class DataConfig(Section):
    path: Text | None = None
    """A file, a folder of parts or a glob, relative to the config file; or s3://BUCKET/KEY."""
    sql: SqlSource | None = None
    """A query to read in place of a file."""
    target: Text
    """The column to predict."""
    positive: Text | None = None
    """The positive label. May be left out for 0/1, -1/1, true/false and yes/no."""
    id: Text | None = None
    """A column that names each row."""
    group: Text | None = None
    """A column whose equal values mark rows that belong together."""
    time: Text | None = None
    """A time column; the latest rows become the test rows."""
    weight: Text | None = None
    """A column of sampling weights."""
    text: Texts | None = None
    """The free-text columns. Inferred if absent."""
    drop: Texts = ()
    """Columns that no model uses. They still appear in error tables and slices."""
    encoding: Text = "utf-8"
    """The encoding of a text file."""
    date_format: str | None = None
    """How dates are written, such as %d/%m/%Y, where the dates alone cannot tell."""
    columns: Texts | None = None
    """Column names, for a file that has no header."""
    types: dict[Text, ColumnType] = {}
    """Types of columns, in place of the inferred ones."""
    features: Texts = ()
    """Columns that are features although they look like identifiers or row counters."""
    missing: Texts = ()
    """Words or numbers that mean a missing value in any column, beside the usual ones."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, where numbers such as 1,234 alone cannot tell."""
    separator: str | None = None
    """The character between fields, or its name: tab, space, comma, semicolon. Else inferred."""
    quote: Literal['"', "'", "none"] = '"'
    """The character around fields that hold separators or line breaks."""
    skip_lines: int | None = Field(None, ge=0)
    """How many lines stand above the table. Inferred if absent."""
    last_line: int | None = Field(None, ge=1)
    """The table's last line, where totals, notes or another table follow it."""
    short_rows: Literal["refuse", "fill"] = "refuse"
    """What to do with a row that has too few fields: fill takes its last cells as missing."""
    sheet: Text | None = None
    """The sheet of a workbook. Default: the only one that has the target."""
    incomplete: Literal["refuse", "skip"] = "refuse"
    """What to do with rows that lack a label or a supplied score."""

    @field_validator("separator")
    @classmethod
    def _one_character(cls, given: str | None) -> str | None:
        separator = SEPARATOR_NAMES.get(given or "", given)
        if separator is not None and (len(separator.encode()) != 1 or separator in "\"'\r\n"):
            raise ValueError("give one ASCII character, or tab, space, comma or semicolon")
        return separator

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except (LookupError, ValueError):
            raise ValueError("give an encoding such as utf-8, utf-16, cp1252 or cp949") from None
        return encoding

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.path is None) == (self.sql is None):
            raise ValueError("give either path or sql")
        return self
