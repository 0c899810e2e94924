"""Replaces a file so that readers, and a power cut, see the old or the new and nothing between."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives the path of a draft to write, which then takes the file's place."""
    draft = path.with_name(f".{secrets.token_hex(8)}")
    try:
        yield draft
        with draft.open("rb") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
