"""fourfold ledger"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fourfold.cli.options import json_option, out_option

if TYPE_CHECKING:
    from fourfold.experiments.ledger import Consultations, Entry
    from fourfold.report.tables import Grid


@click.command()
@click.argument("name", required=False)
@click.option(
    "--last",
    type=click.IntRange(1),
    default=100,
    show_default=True,
    help="How many lines of each table. --json has all.",
)
@out_option
@json_option
def ledger(name: str | None, last: int, out: Path, as_json: bool) -> None:
    """List what was tried on which data, and how often each test set was consulted.

    NAME is a config's name; without it, all are listed. The ledger outlives deleted runs.

    \b
    Examples:
      fourfold ledger
      fourfold ledger late-flights --json
    """
    from pydantic_core import to_json

    from fourfold.cli.terminal import console, print_grid, say
    from fourfold.experiments.ledger import consultations, entries
    from fourfold.faults import ConfigError, suggestion

    everything = entries(out)
    runs = [entry for entry in everything if name in (None, entry.name)]
    if name is not None and not runs:
        hint = suggestion(name, (entry.name for entry in everything))
        raise ConfigError(f'{out} has no run of "{name}". {hint}'.strip())
    # Other configs that use the same test rows wear them out too.
    used = {entry.test_set for entry in runs}
    test_sets = [one for one in consultations(everything) if one.test_set in used]
    if as_json:
        click.echo(to_json({"test_sets": test_sets, "runs": runs}, indent=1))
    elif not test_sets:
        say(console(), f"No run in {out} has been evaluated yet.")
    else:
        for grid in (_verdicts(runs), _screened(runs), _test_sets(test_sets)):
            print_grid(console(), _end_of(grid, last))


def _end_of(grid: "Grid", last: int) -> "Grid":
    if len(grid.rows) <= last:
        return grid
    title = f"{grid.title}: the last {last:,} of {len(grid.rows):,}. For more, raise --last."
    return replace(grid, title=title, rows=grid.rows[-last:])


def _verdicts(runs: "list[Entry]") -> "Grid":
    from fourfold.records.digits import digits
    from fourfold.report.tables import Grid

    rows = tuple(
        (
            entry.started[:10],
            entry.test_set,
            f"{entry.name}: {name}",
            f"{one.model}: {one.description}",
            f"{one.metric} {digits(one.difference, one.metric, signed=True)}",
            one.verdict + " (exploratory)" * one.exploratory,
        )
        for entry in runs
        for name, one in entry.hypotheses.items()
    )
    return Grid(
        "Judged", ("day", "test set", "hypothesis", "change", "difference", "verdict"), rows
    )


def _screened(runs: "list[Entry]") -> "Grid":
    from fourfold.records.digits import digits
    from fourfold.report.tables import Grid

    rows = tuple(
        (entry.started[:10], entry.name, one.description, digits(one.difference, signed=True))
        for entry in runs
        for one in entry.screened
        if not one.promising
    )
    return Grid("Set aside by the loop", ("day", "config", "change", "on validation rows"), rows)


def _test_sets(test_sets: "list[Consultations]") -> "Grid":
    from fourfold.report.tables import Grid

    header = ("test set", "data", "target", "rows", "runs", "verdicts", "different changes")
    rows = tuple(
        (
            one.test_set,
            one.source,
            one.target,
            *(f"{n:,}" for n in (one.rows, one.runs, one.verdicts, one.different)),
        )
        for one in test_sets
    )
    return Grid("How often each test set was consulted", header, rows)
