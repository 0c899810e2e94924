"""Tells files that are still being written from files that have settled."""

import logging
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

import psutil

from fourfold.config.data import DataConfig
from fourfold.data.source import source_files
from fourfold.faults import FourfoldError

QUIET_SECONDS = 5
OPEN_QUIET_SECONDS = 600
"""For a file that a process has open for writing. Some keep theirs open for good."""
LOOK_SECONDS = 0.5
MOST_WAIT_SECONDS = 3600
log = logging.getLogger("fourfold.prefect")

Stamps = dict[Path, tuple[int, int, int, int]]
"""Each file's inode, size, and times of modification and of change."""


class Files:
    """The local files of a source, looked at again and again."""

    def __init__(self, data: DataConfig) -> None:
        self.data = data
        self.stamps = self._stamps()
        # Later changes are timed by our own clock, which a file server's need not agree with.
        latest = max((stamp[-1] / 1e9 for stamp in self.stamps.values()), default=0)
        self.changed_at = time.monotonic() - max(0, time.time() - latest)

    def _stamps(self) -> Stamps:
        stamps = {}
        for path in source_files(self.data):
            with suppress(FileNotFoundError):
                found = path.stat()
                stamps[path] = found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns
        return stamps

    def changed(self) -> bool:
        """Whether they changed since the last look."""
        before, self.stamps = self.stamps, self._stamps()
        if before != self.stamps:
            self.changed_at = time.monotonic()
        return before != self.stamps

    def settled(self) -> bool:
        self.changed()
        quiet = time.monotonic() - self.changed_at
        if quiet < QUIET_SECONDS:
            return False
        return quiet > OPEN_QUIET_SECONDS or not _open_for_writing(self.stamps)


def _open_for_writing(paths: Collection[Path]) -> bool:
    """As far as we may see other processes, and the system tells a file's mode."""
    wanted = {str(path.resolve()) for path in paths}
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            files = process.open_files()
            if any(file.path in wanted and getattr(file, "mode", "r") != "r" for file in files):
                return True
    return False


def wait_until_settled(data: DataConfig) -> None:
    files, give_up = Files(data), time.monotonic() + MOST_WAIT_SECONDS
    if files.settled():
        return
    log.info("Waiting for the data to be written.")
    while not files.settled():
        if time.monotonic() > give_up:
            raise FourfoldError(
                f"{data.path} has not stopped changing for an hour, so it was not evaluated.\n"
                "Point data.path at a copy that is replaced whole."
            )
        time.sleep(LOOK_SECONDS)
