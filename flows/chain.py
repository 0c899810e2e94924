"""The order of the stages. Prefect and direct runs both follow it."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

from fourfold.config.models import Kind
from fourfold.config.root import Config
from fourfold.faults import DataError
from fourfold.flows.stages import Stages
from fourfold.records.checks import Check
from fourfold.records.experiments import Experiments
from fourfold.records.result import Result
from fourfold.store.cache import Cache
from fourfold.store.workspace import Workspace, open_workspace
from fourfold.tasks import data, models
from fourfold.tasks.bundles import Checked, Evaluated, Rows
from fourfold.tasks.publish import describe_data, publish, publish_refusal


def run_chain(
    stages: Stages, config: Config, out: Path, fresh: bool, budget: int | None = None
) -> Result:
    """Evaluate and store a run. Refused data and failed gates are stored too, and returned."""
    with open_workspace(out, fresh) as work:
        checked = check_data(stages, work, config)
        if checked.refusal:
            return stages.run("publish", publish_refusal, work, checked, stages.finished)
        run = evaluate_models(stages, work.cache, checked)
        experiments, files = Experiments(), ()
        return stages.run("publish", publish, work, run, experiments, files, stages.finished)


def check_only(stages: Stages, config: Config, out: Path) -> Result:
    """What a run would say of the data. It has no folder, since nothing is stored."""
    with open_workspace(out) as work:
        checked = check_data(stages, work, config)
        return replace(describe_data(work, checked, stages.finished), run_id="", run_dir="")


def check_data(stages: Stages, work: Workspace, config: Config) -> Checked:
    """Load, validate and split, as far as the data allows."""
    cache, so_far = work.cache, Checked(config)
    try:
        table = stages.run("load", data.load, cache, config)
        config = stages.run("resolve", data.resolve, cache, config, table).get()
        validation = stages.run("validate", data.validate, cache, config, table)
        so_far = Checked(config, table, validation, checks=validation.get().checks)
        _stop_on_failure(so_far.checks)
        split = stages.run("split", data.split, cache, config, table, None)
        sides = stages.run("validate/split", data.validate_split, cache, config, Rows(table, split))
        so_far = replace(so_far, split=split, checks=so_far.checks + sides.get())
        _stop_on_failure(so_far.checks)
    except DataError as error:
        return replace(so_far, refusal=str(error))
    return so_far


def _stop_on_failure(checks: tuple[Check, ...]) -> None:
    if failed := [check.message for check in checks if check.outcome == "fail"]:
        raise DataError("\n".join(failed))


def evaluate_models(stages: Stages, cache: Cache, checked: Checked) -> Evaluated:
    assert checked.table and checked.split
    config, rows = checked.config, Rows(checked.table, checked.split)
    specs = config.models
    # The slowest kinds start first, so that the quick ones fill the other cores.
    slow_first = sorted(specs, key=lambda name: -get_args(Kind).index(specs[name].kind))
    threads = stages.threads(sum(spec.kind not in ("dummy", "supplied") for spec in specs.values()))

    trained = stages.each(
        "train",
        models.train,
        {name: (cache, specs[name], rows, threads) for name in slow_first if specs[name].trains},
    )
    scored = stages.each(
        "score",
        models.score,
        {name: (cache, config, specs[name], trained.get(name), rows, threads) for name in specs},
    )
    aggregates = stages.each(
        "aggregate", models.aggregate, {name: (cache, config, scored[name], rows) for name in specs}
    )
    ranking, findings = stages.run(
        "compare", models.compare, cache, config, scored, aggregates, rows
    ).get()
    diagnoses = stages.each(
        "analyze-errors",
        models.analyze_errors,
        {name: (cache, config, name, scored, trained.get(name), rows) for name in slow_first},
    )
    checks = checked.checks + findings
    return Evaluated(config, rows, checks, trained, scored, aggregates, ranking, diagnoses)
