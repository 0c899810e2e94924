"""fourfold check"""

from pathlib import Path
from typing import Any

import click

from fourfold.cli.options import (
    config_and_settings,
    json_option,
    out_option,
    source_argument,
    table_options,
)


@click.command()
@source_argument
@table_options
@out_option
@json_option
def check(source: str, out: Path, as_json: bool, **table: Any) -> None:
    """Check the config and the data; train and store nothing.

    \b
    Examples:
      fourfold check configs/flights.yaml
      fourfold check churn.csv --target Churn
    """
    from fourfold.checks.helper import helping

    with helping():
        from fourfold.config.reading import read_config

        config = read_config(*config_and_settings(source, **table))

        from fourfold.cli.progress import progress
        from fourfold.cli.summary import print_checks
        from fourfold.flows.chain import check_only
        from fourfold.flows.stages import direct_stages

        with progress(), direct_stages() as stages:
            result = check_only(stages, config, out)
    print_checks(result, as_json)
    result.raise_unless_passed()
