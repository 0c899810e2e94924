"""The order of the stages. Prefect and direct runs both follow it."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

from fourfold.checks.gate import will_pass
from fourfold.checks.helper import has_helper
from fourfold.config.models import Kind
from fourfold.config.root import Config
from fourfold.faults import DataError
from fourfold.flows.experiments import experiment
from fourfold.flows.fitting import score_each, train_each
from fourfold.flows.gates import against_reference, gate
from fourfold.flows.loop import loop
from fourfold.flows.stages import Stages
from fourfold.gates.comparable import mode_to_keep
from fourfold.records.result import Result
from fourfold.store.cache import Cache
from fourfold.store.reference import find_reference
from fourfold.store.workspace import Workspace, open_workspace
from fourfold.tasks import data, gates, models
from fourfold.tasks.bundles import Checked, Concluded, Evaluated, Rows
from fourfold.tasks.publish import describe_data, publish, publish_refusal, tidy

MOST_ROWS_TO_OVERLAP = 5_000_000
"""Beyond this, the memory of two stages at once matters more than the time saved."""


def run_chain(
    stages: Stages, config: Config, out: Path, fresh: bool, budget: int | None = None
) -> Result:
    """Evaluate and store a run. Refused data and failed gates are stored too, and returned.

    With a budget, the loop looks for hypotheses beyond the declared ones.
    """
    with open_workspace(out, fresh) as work:
        reference = find_reference(work.out, config.name, work.scratch)
        checked = check_data(stages, work, config, reference)
        run = None if checked.refusal else evaluate_models(stages, work.cache, checked)
        checked = _judged(checked)
        if run is None or checked.refusal:
            result = stages.run("publish", publish_refusal, work, checked, dict(stages.finished))
        else:
            tried, written = (
                loop(stages, work, run, budget) if budget else experiment(stages, work, run)
            )
            gating, drift = gate(stages, work, run, reference)
            run = replace(run, checks=checked.checks + run.checks + drift)
            concluded = Concluded(tried, gating, (*run.exports, run.profile, *written))
            result = stages.run("publish", publish, work, run, concluded, dict(stages.finished))
    stages.run("tidy", tidy, work.out, config, result)
    return result


def check_only(stages: Stages, config: Config, out: Path) -> Result:
    """What a run would say of the data. It has no folder, since nothing is stored."""
    with open_workspace(out) as work:
        reference = find_reference(work.out, config.name, work.scratch)
        checked = check_data(stages, work, config, reference, goes_on=False)
        return replace(describe_data(work, checked, stages.finished), run_id="", run_dir="")


def check_data(
    stages: Stages, work: Workspace, config: Config, reference: Result | None, goes_on: bool = True
) -> Checked:
    """Load, validate and split, as far as the data allows.

    If the run `goes_on`, it fills the seconds that the helper needs to start. With models to train,
    it imports their library. With none, and data that looks sound, it leaves the gate at work and
    measures meanwhile: see `_judged`.
    """
    cache, so_far = work.cache, Checked(config)
    try:
        table = stages.run("load", data.load, cache, config)
        config, used = stages.run("resolve", data.resolve, cache, config, table).get()
        # Without a helper, two threads would be importing SciPy at once.
        fills_wait = goes_on and has_helper()
        arguments = (cache, config, table, used, fills_wait and bool(used))
        validating = stages.start("validate", data.validate, *arguments)
        so_far = Checked(config, table, validating=validating)
        is_small = table.get().rows <= MOST_ROWS_TO_OVERLAP
        if not (fills_wait and is_small and will_pass(table.get(), config.checks, used)):
            so_far = _judged(so_far)
        so_far = so_far.adding(against_reference(stages, work, config, table, reference))
        if so_far.refusal:
            return so_far
        keep = mode_to_keep(reference, table.get())
        rows = Rows(table, stages.run("split", data.split, cache, config, table, keep))
        sides = stages.run("validate/split", data.validate_split, cache, rows, used)
        return replace(so_far, split=rows.split).adding(sides.get())
    except DataError as error:
        return replace(so_far, unusable=str(error))


def _judged(checked: Checked) -> Checked:
    """With the gate's outcome, which nothing may be stored without."""
    if checked.validating is None:
        return checked
    validation = checked.validating()
    checks = validation.get().checks + checked.checks
    return replace(checked, validating=None, validation=validation, checks=checks)


def evaluate_models(stages: Stages, cache: Cache, checked: Checked) -> Evaluated:
    assert checked.table and checked.split
    config, rows = checked.config, Rows(checked.table, checked.split)
    specs = config.models
    # The slowest kinds start first, so that the quick ones fill the other cores.
    slow_first = sorted(specs, key=lambda name: -get_args(Kind).index(specs[name].kind))
    to_train = {name: specs[name] for name in slow_first if specs[name].trains}

    trained = train_each(stages, "", cache, to_train, rows)
    scored = score_each(stages, "", cache, config, specs, trained, rows)
    # The longest stage goes on while the short ones after it fill the other cores.
    diagnoses = stages.start_each(
        "analyze-errors",
        models.analyze_errors,
        {name: (cache, config, name, scored, trained.get(name), rows) for name in slow_first},
    )
    if is_large := rows.table.get().rows > MOST_ROWS_TO_OVERLAP:
        diagnoses()
    aggregates = stages.each(
        "aggregate", models.aggregate, {name: (cache, config, scored[name], rows) for name in specs}
    )
    ranking, findings, notes = stages.run(
        "compare", models.compare, cache, config, trained, scored, aggregates, rows
    ).get()
    profile = stages.start("profile", gates.profile, cache, config, rows, scored[ranking.best])
    if is_large:
        profile()
    exports = stages.each(
        "export",
        models.export,
        {name: (cache, name, scored[name], aggregates[name], rows) for name in specs},
    )
    return Evaluated(
        config=config,
        rows=rows,
        checks=findings,
        trained=trained,
        scored=scored,
        aggregates=aggregates,
        ranking=ranking,
        diagnoses=diagnoses(),
        notes=notes,
        profile=profile(),
        exports=tuple(exports.values()),
    )
