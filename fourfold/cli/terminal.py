"""Printing in which users' text stays text: no markup, and no escape codes.

rich is imported at the first print, so that a command that prints JSON does without it.
"""

from typing import TYPE_CHECKING

from fourfold.report.tables import Grid

if TYPE_CHECKING:
    from rich.console import Console

UNWRAPPED_WIDTH = 120
"""For output to a file or a pipe, which has no width of its own."""


def console() -> "Console":
    from rich.console import Console

    made = Console(markup=False, emoji=False, highlight=False)
    if not made.is_terminal:
        made.width = UNWRAPPED_WIDTH
    return made


def printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in text)


def say(out: "Console", text: str, style: str = "") -> None:
    out.print(printable(text), style=style, soft_wrap=True)


def print_grid(out: "Console", grid: Grid | None, most: int | None = None) -> None:
    from rich import box
    from rich.table import Table

    if grid is None or not grid.rows:
        return
    say(out, f"\n{grid.title}", "bold")
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, collapse_padding=True)
    for heading in grid.header:
        table.add_column(printable(heading), header_style="dim", overflow="fold")
    for row in grid.rows[:most]:
        table.add_row(*map(printable, row))
    out.print(table)
