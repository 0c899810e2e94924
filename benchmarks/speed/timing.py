"""Runs an entrant's process, and takes its time and its peak memory.

The system counts a parent's peak as its child's too, so nothing large is imported here.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp

import psutil

from benchmarks.speed.entrant import Answers

ROOT = Path(__file__).parents[2]
SAMPLE_SECONDS = 0.2
NO_TELEMETRY = {"DO_NOT_TRACK": "1", "MLFLOW_DISABLE_TELEMETRY": "true"}
_PEAK_UNIT = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_bytes: int
    """Of the process with its children, inputs and imports included."""
    output: str = ""
    answers: Answers = field(default_factory=dict)


def median(timings: Iterable[Timing]) -> Timing:
    ordered = sorted(timings, key=lambda timing: timing.seconds)
    return ordered[len(ordered) // 2]


@dataclass(frozen=True)
class Bench:
    folder: Path
    peers: Path
    """The interpreter of the peers' environment."""

    @property
    def environment(self) -> dict[str, str]:
        theirs = ("PREFECT_", "FOURFOLD_", "MLFLOW_", "PYTHONDONTWRITEBYTECODE")
        kept = {name: value for name, value in os.environ.items() if not name.startswith(theirs)}
        ours = {"FOURFOLD_HOME": str(self.folder / "home"), "PYTHONPATH": str(ROOT)}
        return {**kept, **NO_TELEMETRY, **ours, "MPLBACKEND": "agg"}

    def file(self, name: str) -> Path:
        if not (path := self.folder / name).exists():
            self.process(sys.executable, "-m", "benchmarks.speed.inputs", path)
        return path

    def new_folder(self) -> Path:
        return Path(mkdtemp(dir=self.folder))

    def function(self, entrant: str, file: str) -> Timing:
        """Time `MODULE:FUNCTION` with its imports done and its input in memory."""
        python = sys.executable if entrant.startswith("ours:") else self.peers
        arguments = f"benchmarks.speed.{entrant}", self.file(file)
        whole = self.process(python, "-m", "benchmarks.speed.entrant", *arguments)
        return replace(whole, **json.loads(whole.output.splitlines()[-1]))

    def process(self, *command: str | Path, status: int = 0) -> Timing:
        """Time a command from its start to its exit."""
        # A run waits for its files to reach the disk, and so would wait for earlier runs' too.
        os.sync()
        with TemporaryFile("w+") as out, TemporaryFile("w+") as error:
            started, ended, sizes = time.perf_counter(), threading.Event(), [0]
            child = psutil.Popen(
                command, stdout=out, stderr=error, env=self.environment, cwd=self.folder
            )
            (sampler := threading.Thread(target=_sample, args=(child, ended, sizes))).start()
            try:
                _, outcome, usage = os.wait4(child.pid, 0)
            finally:
                ended.set()
            seconds = time.perf_counter() - started
            sampler.join()
            out.seek(0)
            error.seek(0)
            if os.waitstatus_to_exitcode(outcome) != status:
                sys.exit(f"{subprocess.list2cmdline(command)} failed:\n{error.read()}")
            return Timing(seconds, max(*sizes, usage.ru_maxrss * _PEAK_UNIT), out.read())


def _sample(process: psutil.Process, ended: threading.Event, sizes: list[int]) -> None:
    while not ended.wait(SAMPLE_SECONDS):
        with suppress(psutil.Error):
            family = (process, *process.children(recursive=True))
            sizes.append(sum(member.memory_info().rss for member in family))
