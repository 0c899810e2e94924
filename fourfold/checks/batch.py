"""What Great Expectations is asked and what it answers, in a form that passes between processes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

POSITION = "fourfold.position"
"""A batch's column of each row's place in the table."""


@dataclass(frozen=True)
class Expectation:
    type: str
    arguments: Mapping[str, object]
    origin: str | None = None
    """Where the user wrote it. None for our own."""


@dataclass(frozen=True)
class Batch:
    rows: bytes
    """An Arrow file."""
    expectation: Expectation
    most_positions: int


@dataclass(frozen=True)
class Breach:
    """How an expectation was not met."""

    stops: bool
    count: int = 0
    """How many rows broke it; 0 for one about a whole column or table."""
    positions: tuple[int, ...] = ()
    observed: object = None


Judge = Callable[[Batch], Breach | None]
