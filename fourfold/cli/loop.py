"""fourfold loop"""

from typing import Any

import click

from fourfold.cli.options import run_options, source_argument, table_options
from fourfold.cli.run import start


@click.command()
@source_argument
@click.option(
    "--budget",
    type=click.IntRange(min=1),
    default=12,
    show_default=True,
    metavar="N",
    help="The most changes to try.",
)
@table_options
@run_options
def loop(source: str, **options: Any) -> None:
    """Propose and test hypotheses, starting from the best model.

    Changes are tried on the validation rows. At most five finalists then meet the test rows, once.
    If one is supported, the run folder gets improved.yaml. Your config is never changed.

    \b
    Examples:
      fourfold loop configs/flights.yaml
      fourfold loop churn.csv --target Churn --budget 20
    """
    start(source, **options)
