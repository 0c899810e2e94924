"""fourfold show"""

from pathlib import Path

import click

from fourfold.cli.options import json_option, out_option


@click.command()
@click.argument("run", default="latest")
@out_option
@json_option
def show(run: str, out: Path, as_json: bool) -> None:
    """Show a stored run again.

    RUN is a run folder, a run id or its beginning, latest, reference, a config or a name.

    \b
    Examples:
      fourfold show
      fourfold show late-flights/reference
      fourfold show 20260314-02 --json
    """
    from fourfold.cli.summary import print_run
    from fourfold.store.lookup import find_run
    from fourfold.store.runs import read_result

    # Opened first, so that a damaged file is never passed on as JSON.
    print_run(Path(read_result(find_run(run, out)).run_dir), as_json)
