"""fourfold compare"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fourfold.cli.options import PATH, json_option, out_option

if TYPE_CHECKING:
    from fourfold.gates.two_runs import TwoRuns


@click.command()
@click.argument("runs", metavar="[[A] B]", nargs=-1)
@click.option("--model", metavar="NAME", help="The model to compare. Default: each run's best.")
@click.option("--flips", type=PATH, help="Write the rows that flipped to this .csv or .parquet.")
@out_option
@json_option
def compare(
    runs: tuple[str, ...], model: str | None, flips: Path | None, out: Path, as_json: bool
) -> None:
    """Compare two stored runs, row by row. Differences are B minus A.

    A is the reference and B the latest run, unless given. Each is a run folder, a run id or its
    beginning, latest, reference, a config or a name.

    \b
    Examples:
      fourfold compare
      fourfold compare 20260314-02 latest --flips flips.csv
      fourfold compare late-flights --model linear
    """
    from fourfold.cli.saving import check_destination, save
    from fourfold.gates.two_runs import compare_runs
    from fourfold.store.lookup import find_run
    from fourfold.store.runs import read_result

    if len(runs) > 2:
        raise click.UsageError("Name at most two runs.")
    first, second = (*("reference", "latest")[: 2 - len(runs)], *runs)
    if first in ("latest", "reference"):
        a = find_run(first, out, beside=(b := find_run(second, out)))
    else:
        b = find_run(second, out, beside=(a := find_run(first, out)))
    if flips:
        check_destination(flips, "--flips")
    found, flipped = compare_runs(read_result(a), read_result(b), model)
    if flips:
        save(flipped, flips)
    if as_json:
        click.echo(json.dumps(asdict(found), indent=1))
    else:
        _print(found, flips)


def _print(found: "TwoRuns", flips: Path | None) -> None:
    from fourfold.cli.terminal import console, print_grid, say
    from fourfold.gates.change import both_ends
    from fourfold.phrases import counted
    from fourfold.records.digits import digits
    from fourfold.report.tables import Grid

    out = console()
    for letter, side in (("A", found.a), ("B", found.b)):
        say(out, f"{letter}: {side.model} of {side.name}/{side.run_id}")
    titles = f"On the {found.rows:,} rows that both runs judged", "Each run on its own test rows"
    for title, tests in zip(titles, (found.paired, found.outcome), strict=True):
        measured = [test for test in tests.values() if test.difference.value is not None]
        measured.sort(key=lambda test: test.metric != found.metric)
        rows = tuple(
            (
                test.metric,
                *both_ends(test),
                digits(test.difference, test.metric, signed=True),
            )
            for test in measured
        )
        # Beside the paired table, only the deciding metric's outcome adds anything.
        most = 1 if found.paired and tests is found.outcome else None
        print_grid(
            out, Grid(title, ("metric", "A", "B", "B - A, with its 95% interval"), rows), most
        )
    lines = [found.note] if found.note else []
    if found.relabelled:
        lines.append(f"Left out, since the label changed: {counted(found.relabelled, 'row')}.")
    if found.rows:
        where = f"They are in {flips}." if flips else "To list them, add --flips FILE."
        flipped = f"B fixed {counted(found.fixed, 'row')} and broke {found.broken:,}."
        lines.append(f"{flipped} {where}" if found.fixed or found.broken or flips else flipped)
    say(out, "\n" + "\n".join(lines))
