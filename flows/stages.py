"""Runs named tasks, one at a time or side by side, wherever a launcher sends them."""

import functools
import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any, ParamSpec, Protocol, TypeVar

import polars as pl

from fourfold.faults import ConfigError, PassingError
from fourfold.records.result import Stage
from fourfold.store.cache import Handle

P = ParamSpec("P")
T = TypeVar("T")
RETRY_DELAYS = (0.5, 2.0, 8.0)
log = logging.getLogger("fourfold.stages")


def cpu_count() -> int:
    """The cores that this process may use, within a container's quota."""
    return pl.thread_pool_size()


def is_passing(error: BaseException) -> bool:
    """Whether trying again may help. Bad config or data, and our own bugs, will only fail again."""
    lasting = isinstance(error, PermissionError)
    return isinstance(error, OSError | PassingError | BrokenExecutor) and not lasting


@dataclass(frozen=True)
class Call:
    task: Callable[..., Any]
    arguments: tuple[Any, ...]


class Pending(Protocol):
    def result(self) -> Any: ...


Launcher = Callable[[str, Call], Pending]


@dataclass
class Stages:
    launch: Launcher
    """Runs the stages that stand alone, such as loading and publishing."""
    spread: Launcher
    """Runs those that go side by side, perhaps on other machines. Each takes the cache first."""
    cores: int = field(default_factory=cpu_count)
    """How many tasks `spread` runs at once on one machine."""
    finished: dict[str, Stage] = field(default_factory=dict)

    def run(self, name: str, task: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return self.start(name, task, *args, **kwargs)()

    def start(
        self, name: str, task: Callable[P, T], *args: P.args, **_: P.kwargs
    ) -> Callable[[], T]:
        """Like `run`, but returns at once, with a function that waits for the result."""
        pending = self.launch(name, Call(task, args))
        return functools.cache(lambda: self._await(name, pending))

    def each(
        self, stage: str, task: Callable[..., T], arguments: Mapping[str, tuple[Any, ...]]
    ) -> dict[str, T]:
        """One task per entry, side by side, each named `stage/key`."""
        return self.start_each(stage, task, arguments)()

    def start_each(
        self, stage: str, task: Callable[..., T], arguments: Mapping[str, tuple[Any, ...]]
    ) -> Callable[[], dict[str, T]]:
        """Like `each`, but returns at once, with a function that waits for the results."""
        names = {key: f"{stage}/{key}" for key in arguments}
        pending = {key: self.spread(names[key], Call(task, arguments[key])) for key in names}
        return functools.cache(
            lambda: {key: self._await(names[key], pending[key]) for key in names}
        )

    def in_pieces(
        self, stage: str, task: Callable[..., T], pieces: Mapping[str, Sequence[tuple[Any, ...]]]
    ) -> dict[str, tuple[T, ...]]:
        """Several tasks per entry, all side by side, each named `stage/key/number`."""
        calls = {f"{key}/{k}": args for key in pieces for k, args in enumerate(pieces[key], 1)}
        done = iter(self.each(stage, task, calls).values())
        return {key: tuple(next(done) for _ in pieces[key]) for key in pieces}

    def threads(self, tasks: int) -> int:
        """How many threads each of this many tasks may use without oversubscribing the cores."""
        return max(1, self.cores // max(1, tasks))

    def _await(self, name: str, pending: Pending) -> Any:
        if threading.current_thread() is threading.main_thread():
            # Importing Polars makes waits resume after a signal, which would put off Ctrl-C.
            signal.siginterrupt(signal.SIGINT, True)
        log.debug("%s", name)
        if isinstance(value := pending.result(), Handle):
            self.finished[name] = Stage(seconds=round(value.seconds, 3), cached=value.cached)
            log.info("%s: %s", name, "reused" if value.cached else f"{value.seconds:.1f} s")
        return value


@contextmanager
def direct_stages() -> Iterator[Stages]:
    """Stages in threads of this process."""
    pool = ThreadPoolExecutor(cpu_count(), thread_name_prefix="stage")
    wait = True

    def launch(name: str, call: Call) -> Pending:
        return pool.submit(with_retries, name, call)

    try:
        yield Stages(launch, launch)
    except KeyboardInterrupt:
        wait = False
        raise
    finally:
        pool.shutdown(wait, cancel_futures=True)


def require_dask() -> None:
    if not find_spec("prefect_dask"):
        raise ConfigError(
            'compute needs Dask. Install fourfold with its extra: pip install ".[dask]".'
        )


def announce_retry(name: str, error: BaseException, delay: float) -> None:
    log.warning("%s: %s. Trying again in %g s.", name, error, delay)


def with_retries(name: str, call: Call) -> Any:
    for delay in RETRY_DELAYS:
        try:
            return call.task(*call.arguments)
        except Exception as error:
            if not is_passing(error):
                raise
            announce_retry(name, error, delay)
        time.sleep(delay)
    return call.task(*call.arguments)
