"""The `errors` section: which mistakes are exported, and how they are sorted."""

from typing import Literal

from pydantic import NonNegativeFloat

from fourfold.config.section import Section, Text


class ErrorsConfig(Section):
    categories: dict[Text, str] = {}
    """Your own categories, each a name and a SQL condition. They come first."""
    rows: Literal["validation", "test"] = "validation"
    """Whose errors to export. Reading test errors spends the test rows."""
    tolerance: NonNegativeFloat | None = None
    """In regression, the miss beyond which a row is an error. Default: the worst 10%."""
    workbook: bool = False
    """Also write an Excel workbook with a sheet per table."""
