"""Starts a run from this process, through Prefect or directly."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fourfold.config.reading import read_config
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
    from fourfold.flows.stages import direct_stages

    with direct_stages() as stages:
        result = run_chain(stages, config, request.out, request.fresh, request.budget)
    return result.raise_unless_passed()


def run_with_prefect(request: Request) -> Result:
    read_config(request.config, request.settings)
    from fourfold.flows.orchestrated import evaluation

    path = str(request.config.absolute()) if request.config else None
    out = str(request.out.absolute())
    return evaluation(path, out, request.settings, request.fresh, request.budget)
