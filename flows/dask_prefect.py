"""Prefect's tasks on a Dask cluster. Each worker reports its tasks to Prefect's server itself."""

import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from distributed import Client, Future, Worker, WorkerPlugin

from fourfold.config.compute import ComputeConfig
from fourfold.faults import ConfigError
from fourfold.flows.dask_cluster import cluster_client
from fourfold.flows.dask_stages import needing_fourfold, spread_over
from fourfold.flows.stages import Call, Pending, Stages
from fourfold.flows.untracked import untracked

# Workers import this module to learn how to import Prefect, so its top must not.
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


@contextmanager
def orchestrated_on_dask(
    stages: Stages, compute: ComputeConfig, as_task: Callable[[str, Callable[[], Any]], Any]
) -> Iterator[Stages]:
    from prefect_dask.client import PrefectDaskClient

    def submit(client: Client, key: str, name: str, call: Call) -> Future[Any]:
        # The arguments are bound here, since Prefect and Dask each search and copy parameters.
        task = as_task(name, lambda: call.task(*call.arguments))
        return client.submit(task, key=key, parameters={}, return_type="state")

    with cluster_client(compute, PrefectDaskClient) as client:
        spread = spread_over(client, stages, submit)
        _require_the_server(client)
        with needing_fourfold():
            client.run_on_scheduler(_import_prefect)
            client.register_plugin(_PrefectImport())
        try:
            yield replace(spread, spread=lambda name, call: _Stated(spread.spread(name, call)))
        finally:
            with suppress(OSError, RuntimeError):
                client.run(_send_pending, on_error="ignore")


@dataclass(frozen=True)
class _Stated:
    """A Prefect task gives its final state, which holds its result or its error."""

    state: Pending

    def result(self) -> Any:
        return self.state.result().result()


def _require_the_server(client: Client) -> None:
    from prefect.settings import PREFECT_API_URL

    elsewhere = set(client.run(socket.gethostname).values()) - {socket.gethostname()}
    if elsewhere and urlsplit(PREFECT_API_URL.value() or "//localhost").hostname in _LOOPBACK:
        raise ConfigError(
            f"compute.dask: the worker on {min(elsewhere)} cannot reach a Prefect server that "
            "listens only on this machine. Set PREFECT_API_URL to a server that the workers "
            "reach, or run with --direct."
        )


def _import_prefect() -> None:
    with untracked():
        import_module("fourfold.flows.orchestrated")


class _PrefectImport(WorkerPlugin):
    """Gets ahead of the first task, whose import of Prefect would turn its analytics on."""

    name = "fourfold-prefect"
    idempotent = True

    def setup(self, worker: Worker) -> None:
        _import_prefect()


def _send_pending() -> None:
    """The server may end with the run, so what a worker has queued for it cannot wait."""
    from fourfold.flows.serving.flow_runs import send_pending

    send_pending()
