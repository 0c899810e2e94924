"""fourfold trigger"""

from pathlib import Path

import click

from fourfold.cli.options import PATH


@click.command()
@click.argument("config", type=PATH)
def trigger(config: Path) -> None:
    """Tell a running `serve` that this config's data changed.

    It returns at once. A run follows within seconds, or after the one that is under way.

    \b
    Examples:
      fourfold trigger churn.yaml
      ./export_labels.sh && fourfold trigger churn.yaml
    """
    from fourfold.flows.serving import supervisor

    click.echo(f"A run will follow. Watch it at {supervisor.trigger(config)}")
