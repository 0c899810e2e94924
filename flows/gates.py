"""The stages that set a run against its gates and its reference."""

from pathlib import Path

from fourfold.config.root import Config
from fourfold.data.table import Table
from fourfold.flows.stages import Stages
from fourfold.gates.collapse import collapsed_features
from fourfold.gates.drift import drift_check
from fourfold.records.checks import Check
from fourfold.records.gates import Gating
from fourfold.records.result import Result
from fourfold.store.cache import Handle
from fourfold.store.workspace import Workspace
from fourfold.tasks import gates
from fourfold.tasks.bundles import Evaluated


def against_reference(
    stages: Stages, work: Workspace, config: Config, table: Handle[Table], reference: Result | None
) -> tuple[Check, ...]:
    """The checks that need the reference and must come before any training."""
    if reference is None:
        return (collapsed_features(config, table.get(), None),)
    arguments = (work.cache, config, table, Path(reference.run_dir))
    return (stages.run("validate/reference", gates.validate_against, *arguments).get(),)


def gate(
    stages: Stages, work: Workspace, run: Evaluated, reference: Result | None
) -> tuple[Gating, tuple[Check, ...]]:
    """The gates, and the check for drift."""
    folder = Path(reference.run_dir) if reference else None
    gating = stages.run("gate", gates.gate, work.cache, run, folder).get()
    return gating, (drift_check(gating.drift),)
