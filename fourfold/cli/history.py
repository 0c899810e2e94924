"""fourfold history"""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from fourfold.cli.options import json_option, out_option

if TYPE_CHECKING:
    from fourfold.records.gates import PastRun

BLOCKS = "▁▂▃▄▅▆▇█"
SHOWN = 20


@click.command()
@click.argument("run", metavar="[CONFIG|NAME|RUN]", required=False)
@click.option(
    "--last", type=click.IntRange(1), help=f"How many runs. Default: {SHOWN}; all with --json."
)
@out_option
@json_option
def history(run: str | None, last: int | None, out: Path, as_json: bool) -> None:
    """List stored runs, with the trend of the deciding metric.

    \b
    Examples:
      fourfold history
      fourfold history configs/flights.yaml --last 60
      fourfold history late-flights --json
    """
    from fourfold.store import history as stored
    from fourfold.store.lookup import config_folders, find_run
    from fourfold.store.reference import reference_id

    lines = []
    for folder in [find_run(run, out).parent] if run else config_folders(out):
        runs = stored.history(folder.parent, folder.name)
        reference = reference_id(folder.parent, folder.name)
        if as_json:
            lines += [
                {"name": folder.name, **asdict(one), "reference": one.run_id == reference}
                for one in runs[-(last or 0) :]
            ]
        else:
            _print(folder.name, runs, reference, last or SHOWN)
    if as_json:
        click.echo(json.dumps(lines, indent=1))


def _print(name: str, runs: Sequence["PastRun"], reference: str | None, last: int) -> None:
    from fourfold.cli.terminal import console, print_grid, say
    from fourfold.records.digits import digits
    from fourfold.report.tables import Grid

    shown = [run for run in runs[:-last] if run.run_id == reference] + list(runs[-last:])
    rows = tuple(
        (
            run.run_id,
            run.status.replace("_", " ") + (", reference" if run.run_id == reference else ""),
            "" if run.rows is None else f"{run.rows:,}",
            run.best or "",
            f"{run.metric} {digits(run.value, run.metric)}" if run.metric else "",
        )
        for run in shown
    )
    title = f"{name}: {len(shown):,} of {len(runs):,} runs, named by their start in UTC"
    out = console()
    print_grid(out, Grid(title, ("run", "status", "rows", "best", "metric"), rows))
    if trend := _trend(shown):
        say(out, trend)


def _trend(runs: Sequence["PastRun"]) -> str | None:
    """A bar per run that measured what the latest did, on a scale as wide as their intervals."""
    from fourfold.records.digits import digits

    measured = [(run, run.value) for run in runs if run.value and run.value.value is not None]
    if not measured:
        return None
    latest = measured[-1][0]
    alike = [
        value
        for run, value in measured
        if (run.metric, run.target) == (latest.metric, latest.target)
    ]
    if len(alike) < 2:
        return None
    ends = [end for one in alike for end in (one.value, one.low, one.high) if end is not None]
    low, span = min(ends), max(ends) - min(ends) or 1.0
    bars = "".join(
        BLOCKS[round(((one.value or 0.0) - low) / span * (len(BLOCKS) - 1))] for one in alike
    )
    first, last = (
        digits(one, latest.metric or "", interval=False) for one in (alike[0], alike[-1])
    )
    return f"{latest.metric}: {first} {bars} {last}"
