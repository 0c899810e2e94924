"""The `split` section: which rows train, which choose, and which judge."""

from pydantic import Field

from fourfold.config.section import Section, Text


class SplitConfig(Section):
    test: float | None = Field(None, gt=0, lt=1)
    """The share of test rows; 0.2 if absent."""
    validation: float | None = Field(None, gt=0, lt=1)
    """The share of validation rows; 0.2 if absent."""
    seed: int = Field(0, ge=0)
    """Salts the hash that gives each row its side."""
    folds: int | None = Field(None, ge=2, le=50)
    """Cross-validate with this many folds."""
    column: Text | None = None
    """A column that holds train, test and optionally validation."""
    test_from: Text | None = None
    """Rows whose data.time is at or after this time are the test rows."""
