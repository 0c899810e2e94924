"""Starts a run from this process, through Prefect or directly.

Everything slow is imported late, so that the processes which work beside this one start first.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fourfold.checks.helper import helping
from fourfold.importing import preload

if TYPE_CHECKING:
    from fourfold.config.root import Config
    from fourfold.flows.serving.connection import Connection
    from fourfold.records.result import Result

FOR_A_FLOW_RUN = (
    "fourfold.flows.chain",
    "fourfold.flows.serving.flow_runs",
    "fourfold.flows.artifacts",
)


@dataclass(frozen=True)
class Request:
    config: Path | None
    out: Path = Path("runs")
    settings: dict[str, Any] = field(default_factory=dict)
    fresh: bool = False
    budget: int | None = None

    def read_config(self) -> "Config":
        from fourfold.config.reading import read_config

        return read_config(self.config, self.settings)


@contextmanager
def head_start(direct: bool) -> Iterator[Callable[[Request], "Result"]]:
    """Starts the slowest process that a run will wait for, and gives the way to make that run.

    For a process of our own: it replaces the Prefect settings in the environment.
    """
    if direct:
        with helping():
            yield run_direct
    else:
        from fourfold.flows.serving.connection import connect

        with connect() as connection:
            yield functools.partial(_run_with_prefect, connection)


def run_direct(request: Request) -> "Result":
    config = request.read_config()
    from fourfold.flows.chain import run_chain
    from fourfold.flows.stages import direct_stages, require_dask

    with ExitStack() as stack:
        stages = stack.enter_context(direct_stages())
        if config.compute:
            require_dask()
            from fourfold.flows.dask_stages import directly_on_dask

            stages = stack.enter_context(directly_on_dask(stages, config.compute))
        result = run_chain(stages, config, request.out, request.fresh, request.budget)
    return result.raise_unless_passed()


def _run_with_prefect(connection: "Connection", request: Request) -> "Result":
    request.read_config()
    if connection.server:
        # Given a core of its own, it starts in the time of these imports and then the helper's.
        preload(*FOR_A_FLOW_RUN)
    with helping():
        preload(*FOR_A_FLOW_RUN)
        from fourfold.flows.serving.flow_runs import evaluate

        parameters = {
            "config": str(request.config.absolute()) if request.config else None,
            "out": str(request.out.absolute()),
            "settings": request.settings,
            "fresh": request.fresh,
            "budget": request.budget,
        }
        return evaluate(parameters, connection)
