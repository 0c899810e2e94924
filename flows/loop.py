"""Propose, screen on the tuning rows, build on the best; then judge the finalists once."""

from dataclasses import replace

from fourfold.config.errors import ErrorsConfig
from fourfold.experiments.changes import fingerprint
from fourfold.experiments.search import Search, advance, finalists
from fourfold.flows.experiments import (
    Fit,
    Outcome,
    declared,
    examined,
    fit_changes,
    put_to_test,
    write_up,
)
from fourfold.flows.stages import Stages
from fourfold.store.cache import Cache
from fourfold.store.workspace import Workspace
from fourfold.tasks import experiments, models
from fourfold.tasks.bundles import Evaluated
from fourfold.tasks.experiments import Examined
from fourfold.tasks.experiments_loop import adopt, screen, suggest


def loop(stages: Stages, work: Workspace, run: Evaluated, budget: int) -> Outcome:
    """Every step is a cached stage, so a loop that was interrupted resumes where it stopped."""
    cache, config = work.cache, run.config
    refuted = stages.run("read-ledger", experiments.refuted, work.out, run.rows)
    search, path = _search(stages, cache, run, budget, refuted)
    plans = finalists(search, config.metric, config.hypotheses)
    found, files = put_to_test(stages, cache, run, plans)
    adopted = stages.run("adopt", adopt, cache, config, search, plans, found.hypotheses)
    record, improved = adopted.get()
    found = replace(found, screened=tuple(a.record for a in search.attempts), loop=record)

    name = record.improved_model or search.model
    model = next(replace(one, name=name) for one in path if one.spec == improved.models[name])
    tried = refuted | {fingerprint(model.spec, attempt.spec) for attempt in search.attempts}
    outcome = (found, (*files, adopted))
    return write_up(stages, cache, improved, run.rows, model, outcome, tried)


def _search(
    stages: Stages, cache: Cache, run: Evaluated, budget: int, refuted: set[str]
) -> tuple[Search, list[Examined]]:
    """Also gives the model at the start, and after each step that was kept."""
    config, rows = run.config, run.rows
    fit, path = declared(run, run.ranking.best), [examined(run, run.ranking.best)]
    search = Search(
        model=run.ranking.best,
        start=fit.spec,
        validation=path[0].aggregate.get().performance.validation[config.metric].value,
        budget=budget,
        exploratory=not rows.split.get().held_out,
    )
    while search.left > 0:
        stage = f"suggest/{len(search.attempts) + 1}"
        found = stages.run(stage, suggest, cache, config, search, path[-1], rows, refuted)
        if not (candidates := found.get()):
            break
        changes = {name: (fit, one.step.spec) for name, one in candidates.items()}
        fits = fit_changes(stages, cache, run, "screen", changes)
        calls = {name: (cache, config, fit.scored, new.scored) for name, new in fits.items()}
        results = stages.each("screen", screen, calls)
        search = advance(search, candidates, {name: one.get() for name, one in results.items()})
        if search.spec != fit.spec:
            name = search.kept[-1].record.name
            fit = fits[name]
            path.append(_examine(stages, cache, run, name, fit))
    return search, path


def _examine(stages: Stages, cache: Cache, run: Evaluated, name: str, fit: Fit) -> Examined:
    """Aggregate and analyse a kept step, without what only a declared model's report needs."""
    errors, rows = ErrorsConfig(tolerance=run.config.errors.tolerance), run.rows
    lean = {"models": {name: fit.spec}, "slices": (), "errors": errors}
    config = run.config.model_copy(update=lean)
    aggregate = stages.run(f"aggregate/{name}", models.aggregate, cache, config, fit.scored, rows)
    analysed = (cache, config, name, {name: fit.scored}, fit.trained, rows)
    diagnosis = stages.run(f"analyze-errors/{name}", models.analyze_errors, *analysed)
    return Examined(name, fit.spec, aggregate, diagnosis)
