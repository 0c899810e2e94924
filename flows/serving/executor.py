"""Who carries out a deployment's flow runs: a process of ours, or a work pool."""

import math
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.objects import FlowRun, State, StateType
from prefect.client.schemas.responses import SetStateStatus
from prefect.states import Cancelled, Completed, Crashed, Pending

from fourfold.faults import FourfoldError
from fourfold.flows.serving.flow_runs import INTERRUPTED, claimed, close
from fourfold.flows.serving.server import log_file, spawn, stop

BURST_SECONDS = 3
"""A run that was asked for waits this long, in case more requests follow."""
LONGEST_BURST_SECONDS = 30
WORKER_SECONDS = 120


def merge(client: SyncPrefectClient, due: Sequence[FlowRun]) -> list[FlowRun]:
    """Keep the latest of the waiting runs that would do the same. Both lists are oldest first."""
    kept = []
    for place, run in enumerate(due):
        if any(later.parameters == run.parameters for later in due[place + 1 :]):
            client.delete_flow_run(run.id)
        else:
            kept.append(run)
    return kept


@dataclass(frozen=True)
class Child:
    flow_run: UUID
    process: subprocess.Popen[bytes]
    started: float
    claim: ExitStack


class Executor:
    """One run at a time, each in a process of its own."""

    def __init__(self, client: SyncPrefectClient, claims: Path) -> None:
        self.client = client
        self.claims = claims
        self.child: Child | None = None
        self._burst_began: float | None = None

    def is_ready_for(self, run: FlowRun) -> bool:
        if self.child:
            return False
        self._burst_began = self._burst_began or time.monotonic()
        waited = time.monotonic() - self._burst_began
        return _age(run.created) > BURST_SECONDS or waited > LONGEST_BURST_SECONDS

    def start(self, run: FlowRun) -> None:
        self._burst_began = None
        with ExitStack() as claim:
            claim.enter_context(claimed(self.claims, run.id))
            if self.client.set_flow_run_state(run.id, Pending()).status == SetStateStatus.ACCEPT:
                process = spawn("run_main", [str(run.id)], os.environ)
                self.child = Child(run.id, process, time.monotonic(), claim.pop_all())

    def look_after(self, runs: Sequence[FlowRun], timeout_hours: float) -> None:
        if not (child := self.child):
            return
        if any(r.id == child.flow_run and r.state_type == StateType.CANCELLING for r in runs):
            self._end(Cancelled(message="Cancelled in Prefect."))
        elif (status := child.process.poll()) is not None:
            self._end(_ending(status))
        elif time.monotonic() - child.started > timeout_hours * 3600:
            self._end(_timed_out(timeout_hours))

    def interrupt(self) -> None:
        self._end(Cancelled(name=INTERRUPTED, message="`fourfold serve` was stopped."))

    def _end(self, state: State[Any]) -> None:
        """The state is for a run that has not ended by itself."""
        if not (child := self.child):
            return
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.process.pid, signal.SIGKILL)
        stop(child.process)
        close(self.client, child.flow_run, state)
        (self.claims / str(child.flow_run)).unlink(missing_ok=True)
        child.claim.close()
        self.child = None


def _ending(status: int) -> State[Any]:
    if status == 0:
        return Completed()
    if status > 0:
        return Crashed(message=f"The run failed and could not tell Prefect why. See {log_file()}.")
    cause = " It may have run out of memory." if -status == signal.SIGKILL else ""
    return Crashed(message=f"The run's process was killed by signal {-status}.{cause}")


class Workers:
    """What is left to do for a deployment whose runs a work pool carries out."""

    def __init__(self, client: SyncPrefectClient, pool: str) -> None:
        self.client = client
        self.pool = pool
        self._served_at = time.monotonic()

    def look_after(self, runs: Sequence[FlowRun], timeout_hours: float) -> None:
        taken = [run for run in runs if run.state_type != StateType.SCHEDULED]
        for run in taken:
            # A killed worker leaves its run as it was.
            if run.state and _age(run.state.timestamp) > timeout_hours * 3600:
                close(self.client, run.id, _timed_out(timeout_hours))
        if taken or not runs:
            self._served_at = time.monotonic()
        elif time.monotonic() - self._served_at > WORKER_SECONDS:
            raise FourfoldError(f'No worker of the pool "{self.pool}" takes the run that is due.')


def _age(moment: datetime | None) -> float:
    return (datetime.now(UTC) - moment).total_seconds() if moment else math.inf


def _timed_out(hours: float) -> State[Any]:
    message = f"The run had not ended after {hours:g} h (schedule.timeout_hours)."
    return Crashed(name="TimedOut", message=message)
