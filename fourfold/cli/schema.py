"""fourfold schema"""

import json

import click


@click.command()
def schema() -> None:
    """Print the config's JSON Schema, for editors.

    \b
    Example:
      fourfold schema > fourfold.schema.json
    and, as a config's first line:
      # yaml-language-server: $schema=fourfold.schema.json
    """
    from fourfold.config.schema import json_schema

    click.echo(json.dumps(json_schema(), indent=1))
