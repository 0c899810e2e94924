"""fourfold serve"""

import logging
import signal
from contextlib import suppress
from pathlib import Path

import click

from fourfold.cli.options import PATH, out_option


@click.command()
@click.argument("configs", metavar="CONFIG...", nargs=-1, required=True, type=PATH)
@click.option("--port", type=click.IntRange(0, 65535), help="The port on loopback. Default: 4200.")
@click.option("--pool", metavar="NAME", help="Leave the runs to the workers of this work pool.")
@out_option
def serve(configs: tuple[Path, ...], port: int | None, pool: str | None, out: Path) -> None:
    """Run configs on schedule and on new data, with Prefect's UI.

    Starts a Prefect server, or uses the one that PREFECT_API_URL names. Edits to a config take
    effect at once. Stop it with Ctrl-C or SIGTERM.

    \b
    Examples:
      fourfold serve configs/*.yaml
      fourfold serve churn.yaml --port 4300 --out /srv/runs
      PREFECT_API_URL=https://prefect.example.com/api fourfold serve churn.yaml --pool ml
    """
    from fourfold.flows.serving import supervisor

    log = logging.getLogger("fourfold.serve")
    log.addHandler(lines := _Lines())
    log.setLevel(logging.INFO)
    log.propagate = False
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            supervisor.serve(configs, out, port, pool)
        log.info("Stopped.")
    finally:
        log.removeHandler(lines)


class _Lines(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))

    def emit(self, record: logging.LogRecord) -> None:
        from fourfold.cli.terminal import printable

        # A full disk or a closed terminal must not stop the runs.
        with suppress(OSError):
            click.echo(printable(self.format(record)))
