"""The chain as a Prefect flow, each stage a named task."""

from pathlib import Path
from typing import Any

from joblib import cpu_count
from prefect import Task, flow
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State, TaskRun
from prefect.task_runners import ThreadPoolTaskRunner

from fourfold.config.reading import read_config
from fourfold.flows.chain import run_chain
from fourfold.flows.stages import RETRY_DELAYS, Call, Pending, Stages, is_passing
from fourfold.records.result import Result


@flow(name="fourfold", task_runner=ThreadPoolTaskRunner(cpu_count()), persist_result=False)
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
    read = read_config(Path(config) if config else None, settings)
    return run_chain(Stages(_submit), read, Path(out), fresh, budget).raise_unless_passed()


def _submit(name: str, call: Call) -> Pending:
    task = Task(
        call.task,
        name=name.partition("/")[0],
        # Prefect would take braces in a plain name for a template.
        task_run_name=lambda: name,
        retries=len(RETRY_DELAYS),
        retry_delay_seconds=list(RETRY_DELAYS),
        retry_condition_fn=_should_retry,
        cache_policy=NO_CACHE,
        persist_result=False,
    )
    return task.submit(*call.arguments)


def _should_retry(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> bool:
    return isinstance(state.data, BaseException) and is_passing(state.data)
