"""What a run says of its data and its split."""

from dataclasses import dataclass, field
from typing import Literal

Task = Literal["binary", "multiclass", "regression"]
ColumnType = Literal["number", "category", "text", "time"]
Role = Literal[
    "feature", "target", "id", "group", "time", "weight", "split", "score", "prediction", "cost",
    "identifier", "counter", "constant", "ignored",
]  # fmt: skip
SplitMode = Literal["holdout", "cv", "time", "none"]


@dataclass(frozen=True, kw_only=True)
class ColumnSummary:
    type: ColumnType
    role: Role
    note: str | None = None


@dataclass(frozen=True, kw_only=True)
class DataSummary:
    rows: int
    skipped: int = 0
    source: str = ""
    digest: str = ""
    """Names the content of the source: equal digests, equal data."""
    target: str = ""
    columns: dict[str, ColumnSummary] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class SplitSummary:
    mode: SplitMode
    rows: dict[str, int]
    hashed: tuple[str, ...] = ()
    """The columns whose values chose each row's side."""
    note: str | None = None
