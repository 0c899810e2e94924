"""Faster imports of large libraries, for a process that is ours."""

import gc
from importlib import import_module

_SPARE_SLOTS = 1 << 17


def preload(*names: str) -> None:
    """Imports make millions of objects that live for good, so collecting them is wasted work."""
    gc.disable()
    try:
        for name in names:
            import_module(name)
    finally:
        gc.freeze()
        gc.enable()


# CPython keeps calls in blocks of 16 kB, and maps and unmaps a block whenever a recursion crosses
# its edge, which pydantic's does thousands of times. One oversized frame makes one large block.
preload.__code__ = preload.__code__.replace(co_stacksize=_SPARE_SLOTS)
