"""fourfold init"""

from pathlib import Path
from typing import Any

import click

from fourfold.cli.options import PATH, config_and_settings, table_options

OF_CLASSES = {
    "misses": "missing a true case",
    "false-alarms": "raising a false alarm",
    "neither": "both cost about the same",
}
OF_NUMBERS = {
    "typical": "every unit of a miss costs the same",
    "large": "large misses are intolerable",
    "relative": "a miss counts as a share of the actual value",
}


@click.command()
@click.argument("source", metavar="DATA", type=click.Path())
@table_options
@click.option(
    "--costly",
    type=click.Choice([*OF_CLASSES, *OF_NUMBERS]),
    help="Which mistake costs more. The last three are for regression.",
)
@click.option("--output", type=PATH, help="The file to write. Default: the data's name, .yaml.")
def init(source: str, costly: str | None, output: Path | None, **table: Any) -> None:
    """Write a short, commented config that fits a table.

    In a terminal it asks which label is positive and which mistake costs more.

    \b
    Examples:
      fourfold init churn.csv --target Churn
      fourfold init mail.csv --target kind --positive spam --costly false-alarms
    """
    file, settings = config_and_settings(source, **table)
    if file is not None:
        raise click.UsageError("Give a data file, and its target with --target COL.")

    from fourfold.cli.starter import write_starter

    write_starter(settings, costly, output)
