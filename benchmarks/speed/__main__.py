"""Time fourfold beside its peers, and check that the answers agree.

Prints a Markdown table. Exits with status 1 if answers differ; a missed goal is only marked.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed import commands
from benchmarks.speed.functions import RACES
from benchmarks.speed.goals import Line
from benchmarks.speed.timing import ROOT, Bench, CommandError, print_header, print_row

JOBS: dict[str, Callable[[Bench], Iterator[Line]]] = {
    **RACES,
    "report": commands.report,
    "rerun": commands.rerun,
    "start": commands.start,
}
HEADER = ("Job", "fourfold", "Against", "Its time", "Result", "Goal")


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"default: {' '.join(JOBS)}")
    parser.add_argument(
        "--peers", type=Path, default=ROOT / ".venv-peers", help="their environment"
    )
    options = parser.parse_args()
    if unknown := [name for name in options.jobs if name not in JOBS]:
        parser.error(f"there is no job {unknown[0]}. Choose from {', '.join(JOBS)}.")
    print_header(*HEADER)
    lines = []
    with TemporaryDirectory(prefix="fourfold-bench-") as folder:
        bench = Bench(Path(folder), Path(folder, "home"), options.peers.absolute() / "bin/python")
        for line in (line for name in options.jobs or JOBS for line in JOBS[name](bench)):
            goal = line.goal if line.is_met else f"{line.goal}, **missed**"
            ours, other = (side.shown() if side else "" for side in (line.ours, line.other))
            print_row(line.job, ours, line.rival, other, line.figure, goal)
            lines.append(line)
    odd = [f"{line.job}, {line.rival}: {line.disagreement}" for line in lines if line.disagreement]
    print("", *(odd or ["The answers agree."]), sep="\n")
    return 1 if odd else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CommandError as error:
        sys.exit(str(error))
