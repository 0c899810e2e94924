"""Runs an entrant's process, and takes its time and its peak memory.

The system counts a parent's peak as its child's too, so nothing large is imported here.
"""

import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp

import psutil

from benchmarks.speed.entrant import ENOUGH_SECONDS, Answers

ROOT = Path(__file__).parents[2]
FOURFOLD = (sys.executable, "-m", "fourfold")
TURNS = 5
SAMPLE_SECONDS = 0.2
SETTLING_SECONDS = 8
"""`serve` goes on importing after it has said where it listens."""
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "MLFLOW_DISABLE_TELEMETRY": "true"}
_PEAK_UNIT = 1 if sys.platform == "darwin" else 1024


class CommandError(Exception):
    """A command ended with another status than it should."""


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int
    """Of the process with its children, inputs and imports included."""
    cpu_seconds: float = 0
    output: str = ""
    answers: Answers = field(default_factory=dict)

    def shown(self, cpu: bool = False) -> str:
        seconds = self.cpu_seconds if cpu else self.seconds
        return f"{seconds:.3g} s, {self.peak_bytes / 1e6:,.0f} MB"


def median(timings: Iterable[Timing]) -> Timing:
    ordered = sorted(timings, key=lambda timing: timing.seconds)
    return ordered[len(ordered) // 2]


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print_row(*["---"] * len(cells))


def in_turns(turns: int, *entrants: Callable[[], Timing]) -> list[Timing]:
    """Each entrant's median."""
    rounds = [[entrant() for entrant in entrants] for _ in range(turns)]
    return [median(own) for own in zip(*rounds, strict=True)]


@dataclass(frozen=True)
class Bench:
    folder: Path
    home: Path
    """FOURFOLD_HOME, where Prefect's database is built once."""
    peers: Path | None = None
    """The interpreter of the peers' environment."""

    @property
    def environment(self) -> dict[str, str]:
        theirs = ("PREFECT_", "FOURFOLD_", "MLFLOW_", "PYTHONDONTWRITEBYTECODE")
        kept = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
        ours = {"FOURFOLD_HOME": str(self.home), "PYTHONPATH": str(ROOT)}
        return {**kept, **NO_TELEMETRY, **ours, "MPLBACKEND": "agg"}

    def file(self, name: str) -> Path:
        if not (path := self.folder / name).exists():
            self.process(sys.executable, "-m", "benchmarks.speed.inputs", path)
        return path

    def new_folder(self) -> Path:
        return Path(mkdtemp(dir=self.folder))

    def function(
        self,
        entrant: str,
        path: Path,
        python: str | Path = sys.executable,
        enough: float = ENOUGH_SECONDS,
    ) -> Timing:
        """Time `MODULE:FUNCTION` with its imports done and its input in memory."""
        whole = self.process(python, "-m", "benchmarks.speed.entrant", entrant, path, str(enough))
        return replace(whole, **json.loads(whole.output.splitlines()[-1]))

    def process(self, *command: str | Path, status: int = 0) -> Timing:
        """Time a command from its start to its exit."""
        # A run waits for its files to reach the disk, and so would wait for earlier runs' too.
        os.sync()
        with TemporaryFile("w+") as out, TemporaryFile("w+") as error:
            started = time.perf_counter()
            child = psutil.Popen(
                command, stdout=out, stderr=error, env=self.environment, cwd=self.folder
            )
            with sampling_memory(child) as sizes:
                _, outcome, usage = os.wait4(child.pid, 0)
                seconds = time.perf_counter() - started
            out.seek(0)
            error.seek(0)
            if os.waitstatus_to_exitcode(outcome) != status:
                raise CommandError(f"{subprocess.list2cmdline(command)} failed:\n{error.read()}")
            peak = max(*sizes, usage.ru_maxrss * _PEAK_UNIT)
            return Timing(seconds, peak, usage.ru_utime + usage.ru_stime, out.read())

    @contextmanager
    def serving(self, *arguments: str | Path) -> Iterator[psutil.Process]:
        """`fourfold serve`, once it has come to rest."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = str(free.getsockname()[1])
        command = [*FOURFOLD, "serve", *arguments, "--port", port]
        piped = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        with psutil.Popen(command, env=self.environment, cwd=self.folder, **piped) as serve:
            try:
                if not any(port in line for line in serve.stdout):
                    raise CommandError("fourfold serve did not start.")
                time.sleep(SETTLING_SECONDS)
                yield serve
            finally:
                serve.terminate()
                serve.communicate()


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children(recursive=True)]


@contextmanager
def sampling_memory(process: psutil.Process) -> Iterator[list[int]]:
    """A list that fills with the bytes that a process and its children hold."""
    ended, sizes = threading.Event(), [0]

    def sample() -> None:
        while not ended.wait(SAMPLE_SECONDS):
            with suppress(psutil.Error):
                sizes.append(sum(member.memory_info().rss for member in family(process)))

    (sampler := threading.Thread(target=sample)).start()
    try:
        yield sizes
    finally:
        ended.set()
        sampler.join()
