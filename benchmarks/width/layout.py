"""The timings as Markdown tables, with a mark where a cost grows faster than the rows."""

import math
from collections.abc import Sequence

from benchmarks.speed.timing import print_header, print_row
from benchmarks.width.cases import Cell
from benchmarks.width.shapes import ODD_SHAPES
from benchmarks.width.steps import STORED_RUNS

MOST_GROWTH = 12
"""Of time and of memory, for ten times the rows."""


def grows_too_fast(smaller: Cell, larger: Cell, cpu: bool) -> bool:
    before, after = smaller.timing, larger.timing
    if before is None or after is None:
        return False
    time = after.cpu_seconds / before.cpu_seconds if cpu else after.seconds / before.seconds
    allowed = MOST_GROWTH ** math.log10(larger.rows / smaller.rows)
    return max(time, after.peak_bytes / before.peak_bytes) > allowed


def _shown(cell: Cell, cells: Sequence[Cell], cpu: bool) -> str:
    if cell.timing is None:
        return "**failed**"
    smaller = [
        c for c in cells if (c.case, c.step) == (cell.case, cell.step) and c.rows < cell.rows
    ]
    steep = smaller and grows_too_fast(smaller[-1], cell, cpu)
    return cell.timing.shown(cpu) + (", **steep**" if steep else "")


def _print_table(corner: str, texts: dict[tuple[str, str], str]) -> None:
    if not texts:
        return
    lines, columns = (dict.fromkeys(names) for names in zip(*texts, strict=True))
    print_header(corner, *columns)
    for line in lines:
        print_row(line, *(texts.get((line, column), "") for column in columns))
    print()


def print_tables(cells: Sequence[Cell], cpu: bool) -> None:
    by_size, by_shape, demo = {}, {}, {}
    for cell in cells:
        text, rows = _shown(cell, cells, cpu), f"{cell.rows:,} rows"
        if cell.case == "plain":
            by_size[cell.step, rows] = text
        elif cell.case == "stored-runs":
            by_size[cell.step, f"{STORED_RUNS:,} stored runs"] = text
        elif cell.case == "demo":
            demo["demo", "With Prefect's first start"] = text
        else:
            by_shape[f"{ODD_SHAPES[cell.case].title}, {rows}", cell.step] = text
    _print_table("Step", by_size)
    _print_table("Shape", by_shape)
    _print_table("Step", demo)
