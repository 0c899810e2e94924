"""Sees a flow run through to a final state, whatever becomes of its process or its server."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from uuid import UUID

import httpx
from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import filters
from prefect.client.schemas.objects import TERMINAL_STATES, FlowRun, State, StateType
from prefect.events.clients import NullEventsClient, PrefectEventsClient
from prefect.events.worker import EventsWorker, emit_events_to_cloud
from prefect.exceptions import ObjectNotFound
from prefect.flow_engine import run_flow
from prefect.logging.handlers import APILogWorker
from prefect.states import Cancelled, Crashed, Pending

from fourfold.faults import FourfoldError
from fourfold.flows.orchestrated import OUTCOME, evaluation
from fourfold.flows.serving.connection import Connection
from fourfold.flows.serving.home import held, read_if_held
from fourfold.flows.serving.settings import RECORDING_SECONDS
from fourfold.records.result import Result

INTERRUPTED = "Interrupted"
"""The name of the state of a run that lost the process in charge of it."""
REPORTING_SECONDS = 45
"""How long a finished run waits for a server to take its artifacts and its state."""
SENDING_SECONDS = 10
UNFINISHED = frozenset(StateType) - TERMINAL_STATES
log = logging.getLogger("fourfold.prefect")


def evaluate(parameters: dict[str, Any], connection: Connection) -> Result:
    """Make a flow run and see it through. The parameters are plain values."""
    claims = connection.claims
    with get_client(sync_client=True) as client:
        connection.wait()
        close_abandoned(client, claims)
        flow_run = client.create_flow_run(evaluation, parameters=parameters, state=Pending())
        with claimed(claims, flow_run.id):
            outcome, recorded = execute(client, flow_run, parameters)
            if recorded:
                (claims / str(flow_run.id)).unlink()
    return outcome.result().raise_unless_passed()


def execute(
    client: SyncPrefectClient, flow_run: FlowRun, parameters: dict[str, Any] | None
) -> tuple[Future[Result], bool]:
    """The outcome, and whether the server has it too.

    The flow gets a thread of its own: Prefect would answer Ctrl-C only once each model had finished
    training, and would lose a stored run's result along with the server.
    """
    _spare_the_user_a_dead_server()
    outcome: Future[Result] = Future()
    recorded = threading.Event()

    def work() -> None:
        OUTCOME.set(outcome)
        try:
            state = run_flow(evaluation, flow_run, parameters, return_type="state")
            recorded.set()
            problem: BaseException = FourfoldError(f"Prefect did not start the run: {state}")
        except BaseException as error:
            problem = error
        if not outcome.done():
            outcome.set_exception(problem)

    (thread := threading.Thread(target=work, name="flow", daemon=True)).start()
    try:
        # Once Polars is loaded, Ctrl-C no longer ends a wait that has no time limit.
        while not wait([outcome], timeout=1).done:
            pass
        thread.join(REPORTING_SECONDS)
    except KeyboardInterrupt:
        # Stages that are at work go on until we exit, but no longer report.
        EventsWorker.set_client_override(NullEventsClient)
        send_pending()
        with suppress(httpx.HTTPError):
            close(client, flow_run.id, Cancelled(message="Stopped with Ctrl-C."))
        raise
    if recorded.is_set():
        send_pending()
    else:
        log.warning("Prefect's server failed, so its record of this run is incomplete.")
    return outcome, recorded.is_set()


def _spare_the_user_a_dead_server() -> None:
    # Prefect prints log lines that it cannot deliver straight to the terminal.
    logging.raiseExceptions = False
    # By default each queued event would hold up our exit for seconds. One that could not be sent
    # is kept, and goes with the next one that can.
    if not emit_events_to_cloud():
        EventsWorker.set_client_override(PrefectEventsClient, reconnection_attempts=1)


def send_pending() -> None:
    """Send the task states and log lines that are still queued in this process."""
    EventsWorker.drain_all(SENDING_SECONDS, at_exit=False)
    APILogWorker.drain_all(SENDING_SECONDS, at_exit=False)


@contextmanager
def claimed(claims: Path, flow_run_id: UUID) -> Iterator[None]:
    """While this lasts the run is alive. A claim that is left behind gets its run closed."""
    with held(claims / str(flow_run_id)):
        yield


def close_abandoned(client: SyncPrefectClient, claims: Path) -> None:
    """Give a final state to the runs whose claim nobody holds, as after kill -9 or a reboot."""
    for claim in claims.glob("[!.]*"):
        if read_if_held(claim) is None and claim.exists():
            state: State[Any] = Crashed(
                name=INTERRUPTED, message="The process in charge of this run died."
            )
            close(client, UUID(claim.name), state)
            claim.unlink(missing_ok=True)


def close(client: SyncPrefectClient, flow_run_id: UUID, state: State[Any]) -> None:
    """End a run that cannot do so itself, and its tasks. What has ended stays as it is."""
    try:
        found = client.read_flow_run(flow_run_id).state
    except ObjectNotFound:
        return
    if not (found and found.is_final()):
        client.set_flow_run_state(flow_run_id, found := state, force=True)
    time.sleep(RECORDING_SECONDS * 1.25)
    unfinished = filters.TaskRunFilter(
        flow_run_id=filters.TaskRunFilterFlowRunId(any_=[flow_run_id]),
        state=filters.TaskRunFilterState(
            type=filters.TaskRunFilterStateType(any_=list(UNFINISHED))
        ),
    )
    for task_run in client.read_task_runs(task_run_filter=unfinished):
        ending: State[Any] = State(type=found.type, message=found.message)
        client.set_task_run_state(task_run.id, ending, force=True)
