"""A cached property that lets threads work side by side."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cached_property
from typing import Any, TypeVar

Value = TypeVar("Value")


class cached(cached_property[Value]):
    """Before Python 3.12, all instances share one lock, so one model's sort holds up the next."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()
