"""Which steps are timed on which table."""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from benchmarks.speed.timing import Bench, CommandError, Timing
from benchmarks.width.shapes import ODD_SHAPES, PLAIN, TABLE, Shape
from benchmarks.width.steps import STEPS, Step, command, multiply_runs

SUPPLIED = ("run, supplied", "measure()", "compare()", "find_slices()")
TRAINED = ("run, training", "predict")
"""An odd shape gets these only at its smaller size, to keep the benchmark short."""


@dataclass(frozen=True)
class Cell:
    case: str
    rows: int
    step: str
    timing: Timing | None
    """None if the step failed."""


def _prepare(bench: Bench, folder: str, name: str, shape: Shape, rows: int) -> Bench:
    bench = replace(bench, folder=bench.folder / folder)
    bench.folder.mkdir()
    shape.write_configs(bench.folder)
    bench.process(sys.executable, "-m", "benchmarks.width.tables", name, str(rows), TABLE)
    return bench


def _time(bench: Bench, case: str, rows: int, steps: Iterable[tuple[str, Step]]) -> Iterator[Cell]:
    for name, step in steps:
        try:
            yield Cell(case, rows, name, step(bench))
        except CommandError as error:
            print(error, file=sys.stderr)
            yield Cell(case, rows, name, None)


def _named(*names: str) -> list[tuple[str, Step]]:
    return [(name, STEPS[name]) for name in names]


def demo(bench: Bench) -> Iterator[Cell]:
    empty = replace(bench, folder=bench.new_folder())
    return _time(empty, "demo", 0, [("demo", command("demo"))])


def plain(bench: Bench) -> Iterator[Cell]:
    for rows in PLAIN.sizes:
        table = _prepare(bench, f"plain-{rows}", "plain", PLAIN, rows)
        yield from _time(table, "plain", rows, STEPS.items())


def odd_shape(name: str, bench: Bench) -> Iterator[Cell]:
    shape = ODD_SHAPES[name]
    for rows in shape.sizes:
        table = _prepare(bench, f"{name}-{rows}", name, shape, rows)
        trained = TRAINED if shape.trains and rows == min(shape.sizes) else ()
        yield from _time(table, name, rows, _named(*SUPPLIED, *trained))


def stored_runs(bench: Bench) -> Iterator[Cell]:
    """The first listing builds the index that runs keep up to date, and so is not timed."""
    rows = min(PLAIN.sizes)
    table = _prepare(bench, "stored-runs", "plain", PLAIN, rows)
    try:
        STEPS["run, a hypothesis"](table)
        multiply_runs(table.folder / "runs", "hypothesis")
        STEPS["history"](table)
    except CommandError as error:
        # Each step below then fails too, and the other cases go on.
        print(error, file=sys.stderr)
    steps = [("run again", STEPS["run, a hypothesis"]), ("compare", command("compare"))]
    steps += _named("history", "show", "accept", "ledger", "load()")
    return _time(table, "stored-runs", rows, steps)


CASES: dict[str, Callable[[Bench], Iterator[Cell]]] = {
    "demo": demo,
    "stored-runs": stored_runs,
    "plain": plain,
    **{name: partial(odd_shape, name) for name in ODD_SHAPES},
}
