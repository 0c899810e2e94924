"""`fourfold serve`: keeps a server up and each config's job going, until it is stopped."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from fourfold.config.reading import read_config
from fourfold.faults import ConfigError
from fourfold.flows.serving.connection import Connection, names_a_server, using
from fourfold.flows.serving.home import PASSWORD, announced, home, kept_password, serving_address
from fourfold.flows.serving.server import own_server

DEFAULT_PORT = 4200
PASSWORD_VARIABLE = "PREFECT_SERVER_API_AUTH_STRING"
log = logging.getLogger("fourfold.serve")


def serve(paths: Sequence[Path], out: Path, port: int | None, pool: str | None) -> None:
    """Returns only by an exception, such as KeyboardInterrupt."""
    if names_a_server() and port is not None:
        raise ConfigError("--port is for a server of our own, but PREFECT_API_URL is set.")
    if pool and not names_a_server():
        raise ConfigError("--pool needs PREFECT_API_URL, the server that has this work pool.")
    _refuse_if_all_are_broken(paths)
    with ExitStack() as stack:
        stack.enter_context(_alone())
        connection, login = Connection(None), ""
        if not names_a_server():
            given = os.environ.get(PASSWORD_VARIABLE)
            login = (
                f" (password: {f'${PASSWORD_VARIABLE}' if given else f'in {home() / PASSWORD}'})"
            )
            port = DEFAULT_PORT if port is None else port
            server = stack.enter_context(own_server(port, given or kept_password(), private=False))
            stack.enter_context(announced(server.address))
            connection = Connection(server.address, server)
        stack.enter_context(using(connection))
        from fourfold.flows.serving.rounds import make_rounds

        connection.wait()
        log.info("Prefect is at %s%s", connection.url, login)
        make_rounds(connection, list(dict.fromkeys(p.absolute() for p in paths)), out, pool)


def _refuse_if_all_are_broken(paths: Sequence[Path]) -> None:
    problems = []
    for path in paths:
        try:
            read_config(path)
        except ConfigError as error:
            problems.append(str(error))
    if len(problems) == len(paths):
        raise ConfigError("\n".join(problems))


@contextmanager
def _alone() -> Iterator[None]:
    try:
        lock = FileLock(home() / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise ConfigError(
            f"Another `fourfold serve` is using {home()}. Give that one all the configs, or give "
            "this one a FOURFOLD_HOME and a --port of its own."
        ) from None
    with lock:
        yield


def trigger(path: Path) -> str:
    """Tell `serve` that this config's data changed. Returns the address at which to watch."""
    config = read_config(path)
    connection = Connection(None if names_a_server() else serving_address())
    if not (connection.address or names_a_server()):
        raise ConfigError(
            f"No `fourfold serve` is running with FOURFOLD_HOME at {home()}.\n"
            f"Start `fourfold serve {path}`, or evaluate now with `fourfold run {path}`."
        )
    with using(connection):
        from prefect import get_client

        from fourfold.flows.serving import deployments

        connection.wait()
        with get_client(sync_client=True) as client:
            deployments.announce_change(client, deployments.find(client, path, config), config.name)
        return connection.url
