"""Where a model is wrong."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class ErrorSummary:
    split: Literal["validation", "test", "all"]
    counts: dict[str, int]
    """Rows per table: fp and fn, misclassified, or over and under."""
    categories: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class WeakSlice:
    rule: str
    columns: tuple[str, ...]
    kind: Literal["wrong", "hard"]
    rows: int
    q_value: float


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    errors: ErrorSummary
    weak_slices: tuple[WeakSlice, ...] = ()
    importance: dict[str, float] = field(default_factory=dict)
    """How much the deciding metric worsens on the tuning rows when a column is shuffled."""
