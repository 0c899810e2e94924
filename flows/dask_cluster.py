"""A connection to a Dask cluster: the user's, or one of this machine that ends with the run."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory

import dask
from distributed import Client, LocalCluster

from fourfold.config.compute import LOCAL, ComputeConfig
from fourfold.faults import FourfoldError
from fourfold.flows.stages import cpu_count

PATIENCE_SECONDS = 60
"""How long a cluster may have no worker, as while one restarts."""
_LOCAL_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    # A stage may start processes of its own.
    "distributed.worker.daemon": False,
    # Dask would set these variables in the caller's process too.
    "distributed.nanny.pre-spawn-environ": {},
}


@contextmanager
def cluster_client(compute: ComputeConfig, kind: type[Client]) -> Iterator[Client]:
    with ExitStack() as stack:
        _keep_off_the_terminal()
        is_local = compute.dask == LOCAL
        target = stack.enter_context(_local(compute.workers)) if is_local else compute.dask
        try:
            client = stack.enter_context(kind(target, set_as_default=False, name="fourfold"))
        except (OSError, RuntimeError) as error:
            raise FourfoldError(
                f"No answer from the Dask scheduler at {compute.dask}: {error}. "
                "Start it, or remove compute from the config."
            ) from None
        await_a_worker(client)
        yield client


def await_a_worker(client: Client) -> None:
    try:
        client.wait_for_workers(1, PATIENCE_SECONDS)
    except TimeoutError:
        raise FourfoldError(
            f"The Dask cluster has had no worker for {PATIENCE_SECONDS} s. Start one and run "
            "again: the stages that finished are reused."
        ) from None


def _keep_off_the_terminal() -> None:
    """Dask logs tracebacks for what it then mends. What it cannot mend, it raises as well."""
    logger = logging.getLogger("distributed")
    for handler in logger.handlers:
        handler.setLevel(max(handler.level, logging.CRITICAL))


@contextmanager
def _local(workers: int | None) -> Iterator[LocalCluster]:
    with (
        TemporaryDirectory(prefix="fourfold-dask-") as folder,
        dask.config.set({**_LOCAL_SETTINGS, "temporary-directory": folder}),
        LocalCluster(
            n_workers=workers or cpu_count(),
            threads_per_worker=1,
            host="127.0.0.1",
            # A scheduler runs any code that it is sent, so other users must not reach it.
            security=True,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            # An equal share would stop one large model while the other workers stand idle.
            memory_limit=0,
            silence_logs=logging.CRITICAL,
            preload=["import warnings; warnings.simplefilter('ignore')"],
        ) as cluster,
    ):
        yield cluster
