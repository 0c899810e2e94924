"""One served config: its deployment, its data, its runs, and whom to tell how they went."""

import logging
import math
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.exceptions import ObjectNotFound

from fourfold.config.reading import read_config
from fourfold.config.root import Config
from fourfold.config.schedule import ScheduleConfig
from fourfold.faults import ConfigError
from fourfold.flows.serving import deployments
from fourfold.flows.serving.connection import Connection
from fourfold.flows.serving.executor import Executor, Workers, merge
from fourfold.flows.serving.flow_runs import INTERRUPTED
from fourfold.flows.serving.memory import Memory, Message
from fourfold.flows.serving.notify import Notifier, receivers
from fourfold.flows.serving.watch import Watch

EDIT_SECONDS = 2
"""An editor's half-saved file is not a broken config."""
EVENT_SECONDS = 30
"""An event that has started no run by then was lost."""
DIGEST_SECONDS = 60
"""How long a run waits for the digest, which spares a second run on the same data."""
UNREADABLE_SECONDS = 600
"""A source may be away for this long, as while it is replaced, before anyone is told."""
FAILURES = {
    "run": ("the run failed", "runs pass again"),
    "config": ("the config is broken", "the config reads again"),
    "source": ("the data cannot be read", "the data can be read again"),
    "server": ("runs cannot be started", "runs can be started again"),
}
log = logging.getLogger("fourfold.serve")


@dataclass(frozen=True)
class Site:
    """What the jobs of one `serve` share."""

    client: SyncPrefectClient
    connection: Connection
    out: Path
    pool: str | None


class Job:
    def __init__(self, site: Site, path: Path, memory_file: Path) -> None:
        self.site = site
        self.path = path
        self.memory_file = memory_file
        self.memory = Memory.read(memory_file)
        self.memory.name = self.memory.name or path.stem
        self.notifier = Notifier(self.memory)
        self.executor = Executor(site.client, site.connection.claims)
        self.workers = Workers(site.client, site.pool) if site.pool else None
        self.config: Config | None = None
        """The last one that could be served."""
        self.watch: Watch | None = None
        self._broken_at: float | None = None
        self._announced: tuple[str | None, float] = (None, -math.inf)

    @property
    def schedule(self) -> ScheduleConfig:
        return (self.config and self.config.schedule) or ScheduleConfig()

    def reload(self, taken: Collection[str]) -> None:
        """Follow the config file. `taken` are the names of the other jobs."""
        try:
            config = read_config(self.path)
            if deployments.deployment_name(config.name) in taken:
                if not self.config:
                    self.memory.deployment = None
                raise ConfigError(f'{self.path}: another served config is named "{config.name}".')
            if config != self.config:
                self._adopt(config)
        except ConfigError as error:
            self._broken_at = self._broken_at or time.monotonic()
            if time.monotonic() - self._broken_at >= EDIT_SECONDS:
                self.report("config", str(error))
        else:
            self._broken_at = None
            self.report("config", None)

    def _adopt(self, config: Config) -> None:
        site, memory = self.site, self.memory
        deployment = deployments.register(site.client, self.path, config, site.out, site.pool)
        if memory.deployment and memory.name != config.name:
            deployments.retire(site.client, memory.deployment)
        if memory.name != config.name or (self.config and "run" in memory.failing):
            memory.evaluated = None
        memory.name, memory.deployment, self.config = config.name, deployment, config
        memory.url_env = config.notify.url_env if config.notify else None
        if self.watch:
            self.watch.stop()
        watching = self.schedule.on_data_change
        self.watch = Watch(config.data, self.schedule.poll_seconds) if watching else None
        log.info("%s: %s", memory.name, self._plan())
        if memory.url_env and not receivers(memory.url_env):
            advice = "is unset or holds a URL that Apprise does not know, so nobody is notified"
            log.warning("%s: %s %s.", memory.name, memory.url_env, advice)

    def _plan(self) -> str:
        schedule, parts = self.schedule, []
        if upcoming := schedule.next_run():
            parts.append(f"next run {upcoming:%Y-%m-%d %H:%M} {schedule.timezone}")
        if schedule.on_data_change:
            parts.append("runs when its data changes")
        return f"{'; '.join(parts) or 'has no schedule, and runs on `fourfold trigger`'}."

    def advance(self, runs: Sequence[FlowRun]) -> None:
        """`runs` are this deployment's unfinished runs whose time has come, oldest first."""
        memory, executor, client = self.memory, self.executor, self.site.client
        executor.look_after(runs, self.schedule.timeout_hours)
        ended = memory.following.keys() - {run.id for run in runs}
        for flow_run in ended:
            self._conclude(flow_run)
        due = merge(client, [run for run in runs if run.state_type == StateType.SCHEDULED])
        if self.workers:
            for run in runs:
                if run.state_type != StateType.SCHEDULED and run.id not in memory.following:
                    self._follow(run)
            self.workers.look_after(runs, self.schedule.timeout_hours)
        elif due and not self._awaits_digest() and executor.is_ready_for(due[0]):
            self._follow(due[0])
            executor.start(due[0])
        if not (due or ended or memory.following):
            self._announce_new_data()
        if self.watch:
            self._report_source(self.watch)

    def _follow(self, run: FlowRun) -> None:
        self.memory.following[run.id] = self.watch.digest if self.watch else None
        self._announced = (None, -math.inf)
        log.info("%s: a run is starting.", self.memory.name)

    def _awaits_digest(self) -> bool:
        watch = self.watch
        is_busy = watch is not None and not (watch.digest or watch.problem)
        return bool(watch and is_busy and time.monotonic() - watch.known_at < DIGEST_SECONDS)

    def _announce_new_data(self) -> None:
        """Only when no run is under way or waiting: however much changed, one more run follows."""
        memory, digest = self.memory, self.watch.digest if self.watch else None
        if self._broken_at or not memory.deployment or digest in (None, memory.evaluated):
            return
        if digest != self._announced[0] or time.monotonic() - self._announced[1] > EVENT_SECONDS:
            deployments.announce_change(self.site.client, memory.deployment, memory.name)
            self._announced = (digest, time.monotonic())

    def _conclude(self, flow_run: UUID) -> None:
        memory, client = self.memory, self.site.client
        try:
            state = client.read_flow_run(flow_run).state
        except ObjectNotFound:
            state = None
        if state and not state.is_final():
            return
        if state and state.name == INTERRUPTED and memory.deployment:
            client.create_flow_run_from_deployment(memory.deployment)
        elif state:
            memory.evaluated = memory.following[flow_run] or memory.evaluated
        del memory.following[flow_run]
        link = f"{self.site.connection.url}/runs/flow-run/{flow_run}"
        if state is None or state.is_cancelled():
            log.info("%s: the run was cancelled.", memory.name)
        elif state.is_completed():
            log.info("%s: the run passed. %s", memory.name, link)
            self.report("run", None)
        else:
            self.report("run", f"{state.message}\n{link}")

    def _report_source(self, watch: Watch) -> None:
        if watch.digest:
            self.report("source", None)
        elif watch.problem and time.monotonic() - watch.known_at > UNREADABLE_SECONDS:
            self.report("source", watch.problem)

    def report(self, what: str, reason: str | None) -> None:
        """Log and notify a new failure, or the end of one. `what` is a key of FAILURES."""
        memory, (failed, recovered) = self.memory, FAILURES[what]
        if reason == memory.failing.get(what):
            return
        if reason is None:
            title, body = recovered, f"Before, {failed}: {memory.failing.pop(what)}"
            log.info("%s: %s.", memory.name, recovered)
        else:
            title, body, memory.failing[what] = failed, reason, reason
            log.error("%s: %s. %s", memory.name, failed, reason)
        title = f"fourfold, {memory.name}: {title}"
        self.notifier.add(Message(title=title, body=body, is_failure=reason is not None))

    def keep(self) -> None:
        """The part of the work that needs no server."""
        self.notifier.tick()
        self.memory.write(self.memory_file)
