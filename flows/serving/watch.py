"""Keeps the digest of a source up to date."""

import math
import threading
import time

from fourfold.config.data import DataConfig
from fourfold.data.source import open_source
from fourfold.flows.reasons import reason
from fourfold.flows.serving.settling import LOOK_SECONDS, Files

RETRY_SECONDS = 30
REST_PER_WORK = 10
"""A folder of very many files is looked at less often, so that looking stays cheap."""


class Watch:
    """It has a thread of its own, since a query or a large file can take minutes."""

    def __init__(self, data: DataConfig, poll_seconds: float) -> None:
        self.data = data
        self.poll_seconds = poll_seconds
        self.digest: str | None = None
        """Of the settled content. None while that is unknown, changing or unreadable."""
        self.problem: str | None = None
        self.known_at = time.monotonic()
        """When there last was a digest."""
        self._stopped = threading.Event()
        threading.Thread(target=self._work, name="watch", daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()

    def _work(self) -> None:
        files, due, rest = None, 0.0, 0.0
        while not self._stopped.wait(rest):
            rest = LOOK_SECONDS
            try:
                files, started = files or Files(self.data), time.thread_time()
                if files.changed():
                    self.digest, due = None, 0.0
                rest += (time.thread_time() - started) * REST_PER_WORK
                if time.monotonic() >= due and files.settled():
                    digest = open_source(self.data).digest
                    if not files.changed():
                        self.digest, self.problem = digest, None
                        due = math.inf if files.stamps else time.monotonic() + self.poll_seconds
            except Exception as error:
                self.digest, self.problem = None, reason(error)
                due = time.monotonic() + min(RETRY_SECONDS, self.poll_seconds)
            if self.digest:
                self.known_at = time.monotonic()
