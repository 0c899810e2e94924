"""Shows on standard error which stage is at work."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.status import Status
from rich.text import Text


class _Display(logging.Handler):
    """A terminal gets one moving line; a log file gets a line per finished stage."""

    def __init__(self, status: Status) -> None:
        super().__init__()
        self.status = status

    def emit(self, record: logging.LogRecord) -> None:
        console, text = self.status.console, Text(record.getMessage())
        if record.levelno == logging.DEBUG:
            self.status.update(text)
        elif record.levelno > logging.INFO or not console.is_terminal:
            console.print(text, soft_wrap=True)


@contextmanager
def progress() -> Iterator[None]:
    log = logging.getLogger("fourfold")
    level, propagate = log.level, log.propagate
    with Console(stderr=True).status("starting") as status:
        log.addHandler(display := _Display(status))
        log.setLevel(logging.DEBUG)
        log.propagate = False
        try:
            yield
        finally:
            log.removeHandler(display)
            log.setLevel(level)
            log.propagate = propagate
