"""The `data` section: where the table is and what its columns mean."""

from typing import Literal, Self

from pydantic import model_validator

from fourfold.config.section import Section, Text, Texts


class SqlSource(Section):
    url_env: str
    """The environment variable that holds the database URL."""
    query: str
    """The query whose rows are the table."""


class DataConfig(Section):
    path: Text | None = None
    """A file, a folder of parts or a glob, relative to the config file."""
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
    incomplete: Literal["refuse", "skip"] = "refuse"
    """What to do with rows that lack a label or a supplied score."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.path is None) == (self.sql is None):
            raise ValueError("give either path or sql")
        return self
