"""Shows on standard error which stage is at work."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.status import Status


@contextmanager
def progress() -> Iterator[None]:
    """A terminal gets one moving line; a log file gets a line per finished stage."""
    log = logging.getLogger("fourfold")
    level, propagate = log.level, log.propagate
    with _moving_line() if sys.stderr.isatty() else nullcontext(_lines()) as display:
        log.addHandler(display)
        log.setLevel(logging.DEBUG)
        log.propagate = False
        try:
            yield
        finally:
            log.removeHandler(display)
            log.setLevel(level)
            log.propagate = propagate


def _lines() -> logging.Handler:
    (lines := logging.StreamHandler()).setLevel(logging.INFO)
    return lines


@contextmanager
def _moving_line() -> Iterator[logging.Handler]:
    from rich.console import Console
    from rich.text import Text

    with Console(stderr=True).status(Text("starting")) as status:
        yield _MovingLine(status)


class _MovingLine(logging.Handler):
    def __init__(self, status: "Status") -> None:
        super().__init__()
        self.status = status

    def emit(self, record: logging.LogRecord) -> None:
        from rich.text import Text

        if record.levelno == logging.DEBUG:
            self.status.update(Text(record.getMessage()))
        elif record.levelno > logging.INFO:
            self.status.console.print(Text(record.getMessage()), soft_wrap=True)
