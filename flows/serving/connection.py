"""Chooses the server that this process talks to."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from fourfold.faults import ConfigError, FourfoldError
from fourfold.flows.serving.home import Address, home, new_password, serving_address
from fourfold.flows.serving.server import PATIENCE_SECONDS, Server, own_server
from fourfold.flows.serving.settings import client_environment

ANSWER_SECONDS = 15


@dataclass(frozen=True)
class Connection:
    address: Address | None
    """None for the server that PREFECT_API_URL names."""
    server: Server | None = None
    """The server, if this process started it."""

    @property
    def url(self) -> str:
        """The address to show, without any password in it."""
        parts = urlsplit(os.environ["PREFECT_API_URL"])
        host = parts.netloc.rpartition("@")[2]
        return f"{parts.scheme}://{host}{parts.path}".rstrip("/").removesuffix("/api")

    @property
    def claims(self) -> Path:
        """The folder in which each living flow run of this machine holds a file."""
        return home("running", "own" if self.address else "other")

    def wait(self) -> None:
        """Return once the server answers and takes our password."""
        import httpx
        from prefect import get_client

        if self.server:
            self.server.wait()
            return
        patience = PATIENCE_SECONDS if self.address else ANSWER_SECONDS
        try:
            with get_client({"timeout": patience}, sync_client=True) as client:
                client.hello()
        except httpx.HTTPStatusError as error:
            raise ConfigError(
                f"The Prefect server at {self.url} answered {error.response.status_code} "
                f"{error.response.reason_phrase}. PREFECT_API_URL usually ends in /api, and its "
                "password goes in PREFECT_API_AUTH_STRING."
            ) from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise FourfoldError(
                f"No answer from the Prefect server at {self.url}: {error or 'it timed out'}. "
                "Start it, unset PREFECT_API_URL, or run with --direct."
            ) from None


def names_a_server() -> bool:
    return bool(os.environ.get("PREFECT_API_URL"))


@contextmanager
def connect() -> Iterator[Connection]:
    """Use PREFECT_API_URL, else this home's running `serve`, else a private server.

    Returns at once, so that the caller's imports overlap with the server's start.
    """
    with ExitStack() as stack:
        if names_a_server():
            connection = Connection(None)
        elif address := serving_address():
            connection = Connection(address)
        else:
            server = stack.enter_context(own_server(0, new_password(), private=True))
            connection = Connection(server.address, server)
        with using(connection):
            yield connection


@contextmanager
def using(connection: Connection) -> Iterator[None]:
    """Point Prefect, in this process and in its children, at this server."""
    before = dict(os.environ)
    _set_environment(client_environment(connection.address))
    if context := sys.modules.get("prefect.context"):
        context.refresh_global_settings_context()
    try:
        yield
    finally:
        _set_environment(before)


def _set_environment(wanted: Mapping[str, str]) -> None:
    for name in os.environ.keys() - wanted.keys():
        del os.environ[name]
    os.environ.update(wanted)
