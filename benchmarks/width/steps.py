"""What is timed on a table. A step may use the runs and the cache of those before it."""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import psutil

from benchmarks.speed.timing import FOURFOLD, Bench, CommandError, Timing, family, sampling_memory
from benchmarks.width.shapes import TABLE

Step = Callable[[Bench], Timing]
ENOUGH_SECONDS = 6
"""Enough for a warm-up at every size, since a first call would look steep beside a later one."""
PATIENCE_SECONDS = 180
POLL_SECONDS = 0.05
STORED_RUNS = 1000


def command(line: str) -> Step:
    return lambda bench: bench.process(*FOURFOLD, *line.split())


def _function(name: str, enough: float = ENOUGH_SECONDS) -> Step:
    entrant = f"benchmarks.width.functions:{name}"
    return lambda bench: bench.function(entrant, bench.folder, enough=enough)


def _triggered(bench: Bench) -> Timing:
    """From `trigger` to the stored run. Memory and CPU are those of `serve` with its children."""
    out = bench.new_folder()
    with bench.serving("supplied.yaml", "--out", out) as serve, sampling_memory(serve) as sizes:
        started, spent = time.perf_counter(), _cpu_seconds(serve)
        bench.process(*FOURFOLD, "trigger", "supplied.yaml")
        while not any(out.glob("supplied/*/result.json")):
            if time.perf_counter() - started > PATIENCE_SECONDS:
                raise CommandError("No run followed the trigger.")
            time.sleep(POLL_SECONDS)
        return Timing(time.perf_counter() - started, max(sizes), _cpu_seconds(serve) - spent)


def _cpu_seconds(process: psutil.Process) -> float:
    times = [member.cpu_times() for member in family(process)]
    return sum(t.user + t.system + t.children_user + t.children_system for t in times)


def multiply_runs(out: Path, name: str) -> None:
    """Fill a store with copies of a config's only run, its ledger entry and its cache entries."""
    (run,) = (out / name).glob("*/")
    cached = list((out / ".cache").glob("*/"))
    for number in range(STORED_RUNS - 1):
        run_id = f"20200101-000000-{number:07}"
        for entry in cached:
            shutil.copytree(entry, f"{entry}{number}", copy_function=os.link)
        copy = shutil.copytree(run, run.with_name(run_id), copy_function=os.link)
        (copy / "result.json").unlink()
        for original, path in (
            (run / "result.json", copy / "result.json"),
            (out / f".ledger/{run.name}.json", out / f".ledger/{run_id}.json"),
        ):
            path.write_bytes(original.read_bytes().replace(run.name.encode(), run_id.encode()))


STEPS: dict[str, Step] = {
    "init": command(f"init {TABLE} --target label"),
    "check": command("check supplied.yaml --out checked"),
    "run, supplied": command("run supplied.yaml --direct"),
    "run again": command("run supplied.yaml --direct"),
    "compare": command("compare supplied"),
    "measure()": _function("measure"),
    "compare()": _function("compare"),
    "find_slices()": _function("find_slices"),
    "run, training": command("run trained.yaml --direct"),
    "predict": command(f"predict trained {TABLE}"),
    "run, a hypothesis": command("run hypothesis.yaml --direct"),
    "loop": command("loop linear.yaml --direct --budget 3"),
    "history": command("history"),
    "show": command("show hypothesis"),
    "accept": command("accept hypothesis"),
    "ledger": command("ledger"),
    "evaluate()": _function("evaluate", enough=1),
    "load()": _function("load"),
    "run, Prefect": command("run supplied.yaml --out orchestrated"),
    "trigger, served": _triggered,
}
