"""Faster imports, for a process that is ours."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing() -> Iterator[None]:
    """Imports make millions of objects that live for good, so collecting them is wasted work."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
