"""A run's private folder in the store, held by a lock that ends with the process."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout

from fourfold.faults import ConfigError
from fourfold.store.cache import Cache

CACHE_GB = 5.0


@dataclass(frozen=True)
class Workspace:
    out: Path
    run_id: str
    started: datetime
    scratch: Path
    cache: Cache


@contextmanager
def open_workspace(out: Path, fresh: bool = False) -> Iterator[Workspace]:
    """A fresh run gets a cache of its own, which goes when the run ends."""
    limit = _cache_limit()
    started = datetime.now(UTC)
    run_id = f"{started:%Y%m%d-%H%M%S}-{started.microsecond // 1000:03}{secrets.token_hex(2)}"
    out = out.absolute()
    work = out / ".work"
    scratch = work / run_id
    cache = Cache(scratch / "cache" if fresh else out / ".cache", scratch)
    try:
        work.mkdir(parents=True, exist_ok=True)
    except (NotADirectoryError, FileExistsError, PermissionError) as error:
        raise ConfigError(f"Cannot keep runs in {out}: {error.strerror}. Change --out.") from None
    alive = FileLock(scratch / "alive", thread_local=False)
    with FileLock(work / "lock"):
        _sweep(work)
        scratch.mkdir()
        alive.acquire()
    try:
        cache.root.mkdir(exist_ok=True)
        yield Workspace(out, run_id, started, scratch, cache)
        with FileLock(work / "lock"):
            cache.trim(limit, in_use_since=_sweep(work))
    finally:
        with FileLock(work / "lock"):
            alive.release()
            shutil.rmtree(scratch, ignore_errors=True)


def _sweep(work: Path) -> float:
    """Remove what dead runs left, and say when the oldest living run started."""
    starts = []
    for folder in (path for path in work.iterdir() if path.is_dir()):
        try:
            with FileLock(folder / "alive", blocking=False):
                shutil.rmtree(folder, ignore_errors=True)
        except Timeout:
            start = datetime.strptime(folder.name[:15], "%Y%m%d-%H%M%S").replace(tzinfo=UTC)
            starts.append(start.timestamp())
    return min(starts, default=float("inf"))


def _cache_limit() -> int:
    written = os.environ.get("FOURFOLD_CACHE_GB", CACHE_GB)
    try:
        return int(float(written) * 1e9)
    except (ValueError, OverflowError):
        raise ConfigError(f'FOURFOLD_CACHE_GB is "{written}". Give a number.') from None
