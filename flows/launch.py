"""Starts a run from this process, through Prefect or directly."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any

from fourfold.config.reading import read_config
from fourfold.flows.importing import importing
from fourfold.records.result import Result


@dataclass(frozen=True)
class Request:
    config: Path | None
    out: Path = Path("runs")
    settings: dict[str, Any] = field(default_factory=dict)
    fresh: bool = False
    budget: int | None = None


def run_direct(request: Request) -> Result:
    config = read_config(request.config, request.settings)
    # After the config, so that a mistake in it is reported before the slow imports.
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


def run_with_prefect(request: Request) -> Result:
    """For a process of our own: it replaces the Prefect settings in the environment."""
    from fourfold.flows.serving.connection import connect

    with connect() as connection:
        # The server is starting meanwhile, and needs longer than all of this.
        read_config(request.config, request.settings)
        with importing():
            from fourfold.flows.serving.flow_runs import evaluate

            import_module("fourfold.flows.chain")
        connection.wait()
        parameters = {
            "config": str(request.config.absolute()) if request.config else None,
            "out": str(request.out.absolute()),
            "settings": request.settings,
            "fresh": request.fresh,
            "budget": request.budget,
        }
        return evaluate(parameters, connection.claims)
