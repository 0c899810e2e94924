"""How a run stands against its gates and its reference."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Gate:
    rule: str
    outcome: Literal["pass", "warn", "fail"]
    message: str = ""


@dataclass(frozen=True, kw_only=True)
class Gating:
    """These fields stand at the top level of result.json."""

    gates: tuple[Gate, ...] = ()
