"""The loop of `serve`. Nothing that goes wrong in one round keeps the next from being made."""

import hashlib
import logging
import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.schemas import filters
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound

from fourfold.faults import ConfigError
from fourfold.flows.reasons import reason
from fourfold.flows.serving import deployments
from fourfold.flows.serving.connection import Connection
from fourfold.flows.serving.flow_runs import UNFINISHED, close_abandoned
from fourfold.flows.serving.home import home
from fourfold.flows.serving.job import Job, Site
from fourfold.flows.serving.memory import Memory
from fourfold.flows.serving.server import trim_log

ROUND_SECONDS = 1
CHORES_SECONDS = 10
STUCK_SECONDS = 300
"""Trouble that lasts this long is worth a notification."""
log = logging.getLogger("fourfold.serve")


def make_rounds(connection: Connection, paths: Sequence[Path], out: Path, pool: str | None) -> None:
    with get_client(sync_client=True) as client:
        if pool:
            try:
                client.read_work_pool(pool)
            except ObjectNotFound:
                advice = f"Make it with `prefect work-pool create --type process {pool}`."
                raise ConfigError(f'--pool: there is no work pool "{pool}". {advice}') from None
        rounds = Rounds(Site(client, connection, out.absolute(), pool), paths)
        try:
            while True:
                rounds.make_one()
                time.sleep(ROUND_SECONDS)
        finally:
            rounds.end()


class Rounds:
    def __init__(self, site: Site, paths: Sequence[Path]) -> None:
        self.site = site
        server = "own" if site.connection.address else _key(site.connection.url)
        self.folder = home("served", server)
        self.jobs = [Job(site, p, self.folder / f"{_key(f'{p} {site.out}')}.json") for p in paths]
        self._chores_at = -math.inf
        self._troubles: dict[str, float] = {}
        """When each part of the work began to fail."""

    def make_one(self) -> None:
        runs = None
        with self._survived("reaching Prefect", self.jobs):
            if time.monotonic() - self._chores_at > CHORES_SECONDS:
                self._chores()
            runs = self._unfinished_runs()
        for job in self.jobs:
            with self._survived(f"serving {job.path}", [job]):
                if runs is not None:
                    job.reload(self._names_beside(job))
                    job.advance([r for r in runs if r.deployment_id == job.memory.deployment])
            with self._survived(f"writing {job.memory_file}", []):
                job.keep()

    def end(self) -> None:
        for job in self.jobs:
            with self._survived(f"stopping {job.path}", []):
                job.executor.interrupt()
                job.memory.write(job.memory_file)

    def _names_beside(self, job: Job) -> set[str]:
        others = (other.config for other in self.jobs if other is not job)
        return {deployments.deployment_name(config.name) for config in others if config}

    def _deployments(self) -> list[UUID]:
        return [job.memory.deployment for job in self.jobs if job.memory.deployment]

    def _unfinished_runs(self) -> list[FlowRun]:
        now: Any = datetime.now(UTC)
        wanted = filters.FlowRunFilter(
            deployment_id=filters.FlowRunFilterDeploymentId(any_=self._deployments()),
            expected_start_time=filters.FlowRunFilterExpectedStartTime(before_=now),
            state=filters.FlowRunFilterState(
                type=filters.FlowRunFilterStateType(any_=list(UNFINISHED))
            ),
        )
        return self.site.client.read_flow_runs(
            flow_run_filter=wanted, sort=FlowRunSort.EXPECTED_START_TIME_ASC
        )

    def _chores(self) -> None:
        client = self.site.client
        self._retire_the_rest()
        close_abandoned(client, self.site.connection.claims)
        trim_log()
        for job in self.jobs:
            if job.config and job.memory.deployment:
                try:
                    client.read_deployment(job.memory.deployment)
                except ObjectNotFound:
                    job.config = None
        if not self.site.pool and (served := self._deployments()):
            # Asking is what makes the UI show a deployment as ready.
            client.get_scheduled_flow_runs_for_deployments(served, datetime.now(UTC), limit=1)
        self._chores_at = time.monotonic()

    def _retire_the_rest(self) -> None:
        """Late runs would pile up under a deployment that is no longer served."""
        for file in set(self.folder.glob("*.json")) - {job.memory_file for job in self.jobs}:
            if deployment := Memory.read(file).deployment:
                deployments.retire(self.site.client, deployment)
            file.unlink()

    @contextmanager
    def _survived(self, work: str, affected: Sequence[Job]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if work not in self._troubles:
                debug = bool(os.environ.get("FOURFOLD_DEBUG"))
                log.warning("Trouble %s: %s", work, reason(error), exc_info=debug)
            began = self._troubles.setdefault(work, time.monotonic())
            for job in affected:
                if time.monotonic() - began > STUCK_SECONDS and "server" not in job.memory.failing:
                    job.report("server", f"Trouble {work}: {reason(error)}")
        else:
            if self._troubles.pop(work, None) is not None:
                log.info("No more trouble %s.", work)
            if not self._troubles:
                for job in affected:
                    job.report("server", None)


def _key(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:16]
