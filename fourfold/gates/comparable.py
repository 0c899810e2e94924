"""Whether two runs measure the same thing."""

import math
from pathlib import Path

import yaml

from fourfold.checks.codes import named
from fourfold.data.table import Table
from fourfold.faults import FourfoldError
from fourfold.gates.profile import PROFILE
from fourfold.gates.stored import Stored
from fourfold.metrics.estimate import value
from fourfold.metrics.metric import Metric
from fourfold.records.result import Evaluation, Result
from fourfold.records.table import DataSummary, SplitMode

_ROUNDING = 1e-6


def other_target(before: Evaluation, after: Evaluation) -> str | None:
    """How what is predicted, or how rows count, differs between two runs."""
    assert before.data and after.data
    changes = (
        ("the target was", (before.data.target,), (after.data.target,)),
        ("the task was", (before.task,), (after.task,)),
        ("the positive label was", (before.positive,), (after.positive,)),
        ("the classes were", before.classes, after.classes),
        ("the weights were", _weights(before.data), _weights(after.data)),
    )
    for what, old, new in changes:
        if str(old).casefold() != str(new).casefold():
            return f"{what} {_names(old)}, not {_names(new)}"
    return None


def not_comparable(reference: Stored, run: Evaluation) -> str | None:
    """Why no metric of this run can be set against the reference's, as part of a sentence."""
    before = reference.result
    assert before.split and run.split
    if changed := other_target(before, run):
        return changed
    if before.metric != run.metric:
        return f"the deciding metric was {before.metric}, not {run.metric}"
    if (before.split.mode == "time") != (run.split.mode == "time"):
        return f"the split was {before.split.mode}, not {run.split.mode}"
    if moved := sorted(set(before.split.hashed) ^ set(run.split.hashed)):
        return f"the columns that decide each row's side differ in {named(moved)}"
    return f"its {PROFILE} is missing or damaged" if reference.profile is None else None


def lacks(reference: Stored, model: str, metric: str, definitions: dict[str, str]) -> str | None:
    """Why one model's metric has no counterpart in the reference, as part of a sentence."""
    assert reference.profile
    if model not in reference.result.models:
        return f'there was no model "{model}"'
    stored = reference.result.models[model].metrics.get(metric)
    if stored is None or stored.value is None:
        return f"{metric} had no value"
    old, new = reference.profile.definitions.get(metric), definitions.get(metric)
    return None if old == new else f"{metric} meant {old}, not {new}"


def is_rewritten(metric: Metric, run: Stored, model: str) -> bool:
    """Whether a user's function no longer gives a run's figure on that run's own predictions.

    A hash of its source would also take a new comment for a new metric, and switch the gate off.
    """
    stored = run.result.models[model].metrics[metric.name].value
    if not metric.own or stored is None or run.profile is None or run.profile.naming.sampled:
        return False
    try:
        again = value(run.judged(model), metric)
    except FourfoldError:
        return False
    return again is None or not math.isclose(again, stored, rel_tol=_ROUNDING)


def mode_to_keep(reference: Result | None, table: Table) -> SplitMode | None:
    """The mode that the reference's size chose for it, if it had this table's target."""
    if reference is None or reference.split is None or reference.data is None:
        return None
    same = (reference.data.target, reference.task) == (table.having("target")[0].name, table.task)
    if not same or reference.split.mode not in ("holdout", "cv") or _asked_for_split(reference):
        return None
    return reference.split.mode


def _asked_for_split(reference: Result) -> bool:
    """A mode that was asked for ends when the config stops asking."""
    try:
        written = yaml.safe_load((Path(reference.run_dir) / "config.yaml").read_bytes())
        return bool(written.get("split", {}).keys() - {"seed"})
    except (OSError, yaml.YAMLError, AttributeError):
        return False


def _weights(data: DataSummary) -> tuple[str, ...]:
    return tuple(name for name, column in data.columns.items() if column.role == "weight")


def _names(names: tuple[str | None, ...]) -> str:
    return named(filter(None, names)) or "none"
