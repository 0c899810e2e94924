"""The stage cache.

An entry's key is the content of the stage's inputs, the part of the config that it reads, and the
versions of our code and libraries. Entries appear whole, and are checked before each reuse.
"""

import functools
import hashlib
import json
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Generic, TypeVar

import pydantic_core
import xxhash
from filelock import FileLock

from fourfold.faults import FourfoldError
from fourfold.store import codec

T = TypeVar("T")
MANIFEST = "manifest.json"
TALLY = "sizes"
"""A line of bytes for what the last trimming left, and one for each entry made since."""
TRIMMED_SHARE = 0.9
"""Of the limit, so that a full cache is not gone through after every run."""
LIBRARIES = (
    "fastexcel", "great_expectations", "numpy", "pandas", "polars", "scikit_learn", "scipy",
    "skops", "xgboost", "xgboost_cpu",
)  # fmt: skip


class Handle(Generic[T]):
    """A stage's result in the cache: small enough to pass between tasks and machines."""

    def __init__(self, folder: Path, seconds: float = 0.0, cached: bool = True) -> None:
        self.folder = folder
        self.seconds = seconds
        self.cached = cached
        self._held: list[T] = []
        self._reading = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Handle, (self.folder, self.seconds, self.cached)

    def __repr__(self) -> str:
        return f"Handle({self.key})"

    @property
    def key(self) -> str:
        return self.folder.name

    @property
    def files(self) -> Path:
        """The files that the stage wrote for the run folder."""
        return self.folder / "files"

    def get(self) -> T:
        with self._reading:
            if not self._held:
                self._held.append(codec.restore(self.folder))
        return self._held[0]


@dataclass(frozen=True)
class Cache:
    root: Path
    scratch: Path
    """Where entries are built: on the same file system, and swept if the run dies."""

    def get(
        self,
        stage: str,
        inputs: object,
        make: Callable[[Path], T],
        confirm: Callable[[], None] = lambda: None,
    ) -> Handle[T]:
        """The stage's result for these inputs, made now unless it is here and undamaged.

        `inputs` must hold all that `make` depends on: handles, config sections and plain values.
        `make` is given a folder for files that belong in the run folder. `confirm` may raise, once
        the result is written, to keep it out of the cache.
        """
        started = time.perf_counter()
        described = pydantic_core.to_json((versions(), inputs), fallback=lambda h: h.key)
        folder = self.root / f"{stage}-{xxhash.xxh3_128_hexdigest(described)}"
        try:
            with FileLock(self.root / f"{folder.name}.lock"):
                if cached := _is_whole(folder):
                    os.utime(folder)
                else:
                    self._build(folder, make, confirm)
        except OSError:
            if self.scratch.is_dir():
                raise
            # Another stage has failed and ended the run, so this one must not be tried again.
            raise FourfoldError(f"{self.scratch} was removed while {stage} was at work.") from None
        return Handle(folder, time.perf_counter() - started, cached)

    def _build(
        self, folder: Path, make: Callable[[Path], object], confirm: Callable[[], None]
    ) -> None:
        with TemporaryDirectory(dir=self.scratch) as scratch:
            draft = Handle[object](Path(scratch) / "entry")
            draft.files.mkdir(parents=True)
            codec.dump(make(draft.files), draft.folder)
            confirm()
            (draft.folder / MANIFEST).write_bytes(_manifest(draft.folder))
            if (tally := self.root / TALLY).exists():
                with tally.open("a") as lines:
                    lines.write(f"{_size(draft.folder)}\n")
            shutil.rmtree(folder, ignore_errors=True)
            draft.folder.rename(folder)
        os.utime(folder)

    def trim(self, limit: int, in_use_since: float) -> None:
        """If the entries take over `limit` bytes, remove the least recently used."""
        with suppress(FileNotFoundError, ValueError):
            if sum(map(int, (self.root / TALLY).read_bytes().split())) <= limit:
                return
        entries = [(path.stat().st_mtime, path) for path in self.root.iterdir() if path.is_dir()]
        sizes = {folder: _size(folder) for _, folder in entries}
        total = sum(sizes.values())
        goal = total if total <= limit else limit * TRIMMED_SHARE
        for used, folder in sorted(entries):
            if total > goal and used < in_use_since and self._remove(folder, used):
                total -= sizes[folder]
        (self.root / TALLY).write_text(f"{total}\n")

    def _remove(self, folder: Path, used: float) -> bool:
        """Unless another run has taken it up meanwhile."""
        with FileLock(lock := self.root / f"{folder.name}.lock"):
            if is_idle := folder.stat().st_mtime == used:
                shutil.rmtree(folder)
                lock.unlink()
        return is_idle


def _size(folder: Path) -> int:
    return sum(file.stat().st_size for file in _files(folder))


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file())


def _manifest(folder: Path) -> bytes:
    digests = {}
    for path in _files(folder):
        if path != folder / MANIFEST:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, xxhash.xxh3_64)
            digests[str(path.relative_to(folder))] = digest.hexdigest()
    return json.dumps(digests).encode()


def _is_whole(folder: Path) -> bool:
    manifest = folder / MANIFEST
    return manifest.is_file() and manifest.read_bytes() == _manifest(folder)


@functools.cache
def versions() -> str:
    """A digest of our source and of the versions of the libraries that compute results."""
    digest = xxhash.xxh3_128(sys.version.encode())
    package = Path(__file__).parents[1]
    for part in sorted(package.iterdir()):
        for source in sorted(part.rglob("*.py")) if part.is_dir() else [part]:
            digest.update(source.read_bytes())
    for name in LIBRARIES:
        digest.update(str([found.version for found in distributions(name=name)]).encode())
    return digest.hexdigest()
