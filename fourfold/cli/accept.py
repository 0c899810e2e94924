"""fourfold accept"""

import json
from pathlib import Path

import click

from fourfold.cli.options import json_option, out_option


@click.command()
@click.argument("run", default="latest")
@out_option
@json_option
def accept(run: str, out: Path, as_json: bool) -> None:
    """Pin a run as the reference that later runs are compared with.

    RUN is a run folder, a run id or its beginning, latest, a config or a name.

    \b
    Examples:
      fourfold accept
      fourfold accept configs/flights.yaml
      fourfold accept 20260314-02
    """
    from fourfold.cli.terminal import console, say
    from fourfold.store.lookup import find_run
    from fourfold.store.reference import pin, reference_id

    folder = find_run(run, out)
    previous = reference_id(folder.parent.parent, folder.parent.name)
    result = pin(folder)
    if as_json:
        done = {"name": result.name, "run_id": result.run_id, "status": result.status}
        click.echo(json.dumps(done | {"previous": previous}, indent=1))
        return
    instead = f", in place of {previous}" if previous not in (None, result.run_id) else ""
    failed = " That run failed a gate." if result.status == "gate_failed" else ""
    say(console(), f"The reference of {result.name} is now {result.run_id}{instead}.{failed}")
