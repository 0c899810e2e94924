"""The `split` section: which rows train, which choose, and which judge."""

from datetime import date
from typing import Self

from pydantic import Field, field_validator, model_validator

from fourfold.config.section import Section, Text

DEFAULT_SHARE = 0.2
_RIVALS = ("folds", "column", "test_from", "test")


class SplitConfig(Section):
    test: float | None = Field(None, gt=0, lt=1)
    """The share of test rows; 0.2 if absent."""
    validation: float | None = Field(None, gt=0, lt=1)
    """The share of validation rows; 0.2 if absent. With column or test_from: of the other rows."""
    seed: int = Field(0, ge=0)
    """Salts the hash that gives each row its side."""
    folds: int | None = Field(None, ge=2, le=50)
    """Cross-validate with this many folds."""
    column: Text | None = None
    """A column that holds train, test and optionally validation."""
    test_from: Text | None = None
    """Rows whose data.time is at or after this time are the test rows."""

    @property
    def test_share(self) -> float:
        return self.test or DEFAULT_SHARE

    @property
    def validation_share(self) -> float:
        return self.validation or DEFAULT_SHARE

    @property
    def asks(self) -> bool:
        """Whether the section asks for a split of its own. A seed alone does not."""
        return any(getattr(self, key) is not None for key in (*_RIVALS, "validation"))

    @field_validator("test_from", mode="before")
    @classmethod
    def _date_as_text(cls, value: object) -> object:
        return value.isoformat() if isinstance(value, date) else value

    @model_validator(mode="after")
    def _no_contradiction(self) -> Self:
        given = [key for key in _RIVALS if getattr(self, key) is not None]
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)} each choose the test rows; keep one of them")
        if self.folds and self.validation:
            raise ValueError("with folds every row is a validation row; remove validation")
        if not (self.column or self.test_from) and self.test_share + self.validation_share >= 1:
            raise ValueError(
                f"test ({self.test_share}) and validation ({self.validation_share}) leave no "
                "rows to train on; make them add up to less than 1"
            )
        return self
