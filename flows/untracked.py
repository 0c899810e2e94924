"""Keeps Prefect from reporting on our flow to its makers, also in a process that is not ours."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

VARIABLE = "DO_NOT_TRACK"


@contextmanager
def untracked() -> Iterator[None]:
    before = os.environ.get(VARIABLE)
    os.environ[VARIABLE] = "1"
    try:
        yield
    finally:
        if before is None:
            os.environ.pop(VARIABLE, None)
        else:
            os.environ[VARIABLE] = before
