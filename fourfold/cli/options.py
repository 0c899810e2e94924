"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
PATH = click.Path(path_type=Path)

# Left as text, since a Path would turn s3:// into s3:/.
source_argument = click.argument("source", metavar="CONFIG|DATA", type=click.Path())
out_option = click.option(
    "--out", type=PATH, default="runs", show_default=True, help="The folder that keeps the runs."
)
set_option = click.option(
    "--set", "pairs", multiple=True, metavar="KEY=VALUE", help="Set a config key: split.seed=1."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON and nothing else.")


def _together(*options: Callable[[F], F]) -> Callable[[F], F]:
    def decorate(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


table_options = _together(
    click.option("--target", metavar="COL", help="The column to predict, for a data file."),
    click.option("--positive", metavar="LABEL", help="The positive label."),
    click.option("--score", metavar="COL", help="Evaluate these scores and train nothing."),
    click.option("--prediction", metavar="COL", help="Evaluate these predictions; train nothing."),
    set_option,
)
run_options = _together(
    out_option,
    json_option,
    click.option("--fresh", is_flag=True, help="Reuse no stage of an earlier run."),
    click.option("--direct", is_flag=True, help="Run in this process, with no Prefect server."),
    click.option("--junit", type=PATH, help="Write the gates and checks here as JUnit XML."),
)


def config_and_settings(
    source: str | Path,
    target: str | None = None,
    positive: str | None = None,
    score: str | None = None,
    prediction: str | None = None,
    pairs: tuple[str, ...] = (),
) -> tuple[Path | None, dict[str, Any]]:
    """What `table_options` ask for: a config file, unless `source` is data, and settings."""
    from fourfold.config.reading import parse_settings, table_settings

    config, settings = table_settings(source, target, positive, score, prediction)
    return config, settings | parse_settings(pairs)
