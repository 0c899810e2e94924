"""Time every command and function at several sizes, and on odd shapes.

Prints Markdown tables. Exits with status 1 if a step fails; steep growth is only marked.
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.timing import Bench
from benchmarks.width.cases import CASES
from benchmarks.width.layout import print_tables


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.width", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: {' '.join(CASES)}")
    parser.add_argument("--cpu", action="store_true", help="show CPU time, for a busy machine")
    parser.add_argument("--keep", type=Path, help="a new folder that keeps the tables and runs")
    options = parser.parse_args()
    if unknown := [name for name in options.cases if name not in CASES]:
        parser.error(f"there is no case {unknown[0]}. Choose from {', '.join(CASES)}.")
    cells = []
    with TemporaryDirectory(prefix="fourfold-width-") as scratch:
        (folder := Path(options.keep or scratch).absolute()).mkdir(parents=True, exist_ok=True)
        bench = Bench(folder, Path(scratch, "home"))
        for cell in (cell for name in options.cases or CASES for cell in CASES[name](bench)):
            cost = cell.timing.shown(options.cpu) if cell.timing else "failed"
            print(f"{cell.case}, {cell.rows:,} rows, {cell.step}: {cost}", file=sys.stderr)
            cells.append(cell)
    print_tables(cells, options.cpu)
    return 0 if all(cell.timing for cell in cells) else 1


if __name__ == "__main__":
    sys.exit(main())
