"""fourfold demo"""

from pathlib import Path
from typing import Any

import click

from fourfold.cli.options import run_options, set_option
from fourfold.cli.run import start

EXAMPLES = Path(__file__).parents[1] / "examples"
MAIN = Path("configs/flights.yaml")


@click.command()
@set_option
@run_options
def demo(**options: Any) -> None:
    """Copy the examples here and evaluate real flights.

    The examples go into configs/ and data/. A file that is already there is left as it is.

    \b
    Examples:
      fourfold demo
      fourfold demo --direct
    """
    for folder in map(Path, ("configs", "data")):
        folder.mkdir(exist_ok=True)
        for example in sorted((EXAMPLES / folder).glob("*.*")):
            copy = folder / example.name
            if not copy.exists():
                copy.write_bytes(example.read_bytes())
            elif example.stem == MAIN.stem and copy.read_bytes() != example.read_bytes():
                click.echo(f"Using your {copy}, which differs from the example.", err=True)
    start(MAIN, **options)
