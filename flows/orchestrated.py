"""The chain as a Prefect flow, each stage a named task."""

import functools
import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from dataclasses import is_dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from prefect import Flow, Task, get_run_logger
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.context import FlowRunContext, TaskRunContext
from prefect.logging.handlers import APILogHandler
from prefect.settings import PREFECT_SERVER_ANALYTICS_ENABLED, temporary_settings
from prefect.states import Failed
from prefect.task_runners import ThreadPoolTaskRunner

from fourfold.config.data import DataConfig
from fourfold.config.reading import read_config
from fourfold.config.root import Config
from fourfold.faults import ConfigError, FourfoldError
from fourfold.flows.reasons import reason
from fourfold.flows.serving.settling import wait_until_settled
from fourfold.flows.stages import (
    RETRY_DELAYS,
    Call,
    Pending,
    Stages,
    announce_retry,
    cpu_count,
    is_passing,
    require_dask,
)
from fourfold.flows.untracked import untracked
from fourfold.records.result import Result
from fourfold.store.cache import Handle

P = ParamSpec("P")
R = TypeVar("R")
OUTCOME: ContextVar[Future[Result]] = ContextVar("outcome")
"""Where a caller learns the outcome as soon as it is known, before Prefect's server does."""


def _run_name() -> str:
    context = FlowRunContext.get()
    assert context and context.flow_run and context.parameters
    run, parameters = context.flow_run, context.parameters
    path = Path(parameters["config"]) if parameters.get("config") else None
    try:
        name = read_config(path, parameters.get("settings")).name
    except ConfigError:
        name = path.stem if path else "run"
    by_event = run.created_by and run.created_by.type == "AUTOMATION"
    cause = " (scheduled)" if run.auto_scheduled else " (new data)" if by_event else ""
    return f"{name} {datetime.now():%Y-%m-%d %H:%M:%S}{cause}"


class _UntrackedFlow(Flow[P, R]):
    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # The setting is for the temporary server that Prefect starts when it has no other.
        with untracked(), temporary_settings({PREFECT_SERVER_ANALYTICS_ENABLED: False}):
            return super().__call__(*args, **kwargs)


def _as_flow(function: Callable[P, R]) -> Flow[P, R]:
    runner: Any = ThreadPoolTaskRunner(cpu_count())
    return _UntrackedFlow(
        function, "fourfold", flow_run_name=_run_name, task_runner=runner, persist_result=False
    )


@_as_flow
def evaluation(
    config: str | None,
    out: str = "runs",
    settings: dict[str, Any] | None = None,
    fresh: bool = False,
    budget: int | None = None,
) -> Result:
    """Evaluate the config at this path, and store the run under `out`.

    `settings` are values by dotted key, as `--set` gives them. With a `budget`, the run is a
    `fourfold loop`. Refused data raises DataError and a failed gate raises GateError, each after
    the run is stored.
    """
    # Here, since `serve` and `trigger` need the flow but none of its work.
    from fourfold.flows.artifacts import post_artifacts
    from fourfold.flows.chain import run_chain

    outcome = _outcome()
    _show_our_log()
    try:
        read = read_config(Path(config) if config else None, settings)
        with _stages(read) as stages:
            result = run_chain(stages, read, Path(out), fresh, budget)
        outcome.set_result(result)
        stages.run("artifacts", post_artifacts, result.run_dir, read.report.examples)
        return result.raise_unless_passed()
    except Exception as error:
        if not outcome.done():
            outcome.set_exception(error)
        get_run_logger().error("%s", reason(error), exc_info=not isinstance(error, FourfoldError))
        # The caller still gets the error, and the UI shows the reason in place of a traceback.
        return cast(Result, Failed(message=reason(error), data=error))


def _outcome() -> Future[Result]:
    # Apart from the flow, which is pickled for Dask's workers with the globals that it names.
    return OUTCOME.get(Future())


def _stages(config: Config) -> AbstractContextManager[Stages]:
    submit = functools.partial(_submit, config.data if _is_unattended() else None)
    if not config.compute:
        return nullcontext(Stages(submit, submit))
    require_dask()
    from fourfold.flows.dask_prefect import orchestrated_on_dask

    return orchestrated_on_dask(Stages(submit, submit), config.compute, _as_task)


class _RunLog(APILogHandler):
    """Sends a line to the log of the run that wrote it."""

    def emit(self, record: logging.LogRecord) -> None:
        if FlowRunContext.get() or TaskRunContext.get():
            super().emit(record)


_RUN_LOG = _RunLog(logging.INFO)


def _show_our_log() -> None:
    ours = logging.getLogger("fourfold")
    ours.addHandler(_RUN_LOG)
    ours.setLevel(ours.level or logging.INFO)


def _is_unattended() -> bool:
    context = FlowRunContext.get()
    return bool(context and context.flow_run and context.flow_run.deployment_id)


def _submit(awaited: DataConfig | None, name: str, call: Call) -> Pending:
    def work() -> Any:
        # A schedule or a trigger can fire while the files are being written.
        if awaited and name == "load":
            wait_until_settled(awaited)
        return call.task(*call.arguments)

    # Given the arguments, Prefect would spend longer searching them than many stages take.
    # The handles are enough for it to draw the graph.
    return _as_task(name, work).submit(wait_for=list(_handles(call.arguments)))


def _handles(value: object) -> Iterator[Any]:
    if isinstance(value, Handle):
        yield value
    elif isinstance(value, dict | tuple | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _handles(part)
    elif is_dataclass(value) and not isinstance(value, Result):
        yield from _handles(vars(value))


def _as_task(name: str, work: Callable[..., Any]) -> Task[..., Any]:
    return Task(
        work,
        name=name.partition("/")[0],
        # Prefect would take braces in a plain name for a template.
        task_run_name=lambda: name,
        retries=len(RETRY_DELAYS),
        retry_delay_seconds=list(RETRY_DELAYS),
        retry_condition_fn=_should_retry,
        cache_policy=NO_CACHE,
        persist_result=False,
    )


def _should_retry(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> bool:
    error, attempts = state.data, task_run.run_count
    if not (isinstance(error, BaseException) and is_passing(error)) or attempts > len(RETRY_DELAYS):
        return False
    announce_retry(task_run.name, error, RETRY_DELAYS[attempts - 1])
    return True
