"""Sends the stages that run side by side to a Dask cluster. Only handles travel."""

import functools
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

from distributed import Client, Future, KilledWorker, wait

from fourfold.config.compute import ComputeConfig
from fourfold.faults import ConfigError, FourfoldError
from fourfold.flows.dask_cluster import await_a_worker, cluster_client
from fourfold.flows.stages import Call, Pending, Stages, with_retries
from fourfold.store.cache import Cache, versions

POLL_SECONDS = 5
INSTALL = "Install the same release of fourfold[dask] for the scheduler and every worker."
Submit = Callable[[Client, str, str, Call], Future[Any]]
"""Takes a client, a key that no other task has, the stage's name and the call."""


def _submit_plainly(client: Client, key: str, name: str, call: Call) -> Future[Any]:
    return client.submit(functools.partial(with_retries, name, call), key=key)


@contextmanager
def directly_on_dask(stages: Stages, compute: ComputeConfig) -> Iterator[Stages]:
    with cluster_client(compute, Client) as client:
        yield spread_over(client, stages, _submit_plainly)


def spread_over(client: Client, stages: Stages, submit: Submit) -> Stages:
    with needing_fourfold():
        ours = versions()
        client.run_on_scheduler(versions)
        client.run(_check_versions, ours)

    def launch(name: str, call: Call) -> Pending:
        # Checked again in each task, since workers may join at any time.
        checked = Call(functools.partial(_on_worker, ours, call.task), call.arguments)
        return _Remote(name, submit(client, f"{name}-{uuid4().hex}", name, checked))

    return replace(stages, spread=launch, cores=min(client.nthreads().values(), default=1))


@contextmanager
def needing_fourfold() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise ConfigError(f"compute.dask: on the cluster, {error}. {INSTALL}") from None


def _check_versions(ours: str) -> None:
    if versions() != ours:
        raise ConfigError(
            f"compute.dask: a worker on {socket.gethostname()} has another version of fourfold, "
            f"of Python or of a library that computes results. {INSTALL} Then restart them."
        )


def _on_worker(ours: str, task: Callable[..., Any], cache: Cache, *arguments: Any) -> Any:
    _check_versions(ours)
    # The folder is this run's own, so a worker's copy of the store does not have it.
    if not cache.scratch.is_dir():
        raise ConfigError(
            f"compute.dask: a worker on {socket.gethostname()} does not see {cache.scratch}. "
            "Workers must share the store: set --out to a folder that every machine mounts at "
            "the same path."
        )
    return task(cache, *arguments)


@dataclass(frozen=True)
class _Remote:
    name: str
    future: Future[Any]

    def result(self) -> Any:
        """Dask gives the task of a worker that died to another."""
        try:
            while not self._ends_soon():
                await_a_worker(self.future.client)
            return self.future.result()
        except KilledWorker as error:
            raise FourfoldError(
                f"{self.name} was running on {error.allowed_failures + 1} workers that died, "
                "perhaps for lack of memory. Give the workers more, or fewer threads."
            ) from None
        except (CancelledError, OSError):
            if self.future.status == "error":
                raise
            raise FourfoldError(
                f"The Dask scheduler was lost during {self.name}. Start it and run again: the "
                "stages that finished are reused."
            ) from None

    def _ends_soon(self) -> bool:
        try:
            with self.future.client.as_current():
                wait(self.future, POLL_SECONDS)
        except TimeoutError:
            return False
        return True
