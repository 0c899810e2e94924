"""One screen about a run."""

from pathlib import Path

import click

from fourfold.store.runs import RESULT


def print_run(folder: Path, as_json: bool) -> None:
    click.echo((folder / RESULT).read_bytes() if as_json else folder, nl=not as_json)
