"""The outcome of one check."""

from dataclasses import dataclass
from typing import Literal

Outcome = Literal["pass", "warn", "fail", "skip"]


@dataclass(frozen=True, kw_only=True)
class Check:
    code: str
    outcome: Outcome
    """`fail` stops the run."""
    columns: tuple[str, ...] = ()
    message: str
