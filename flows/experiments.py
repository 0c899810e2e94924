"""Hypothesis → experiment → evaluation → error analysis → next hypothesis."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from fourfold.config.models import ModelSpec
from fourfold.config.root import Config
from fourfold.experiments.changes import retrains
from fourfold.experiments.factors import Plan
from fourfold.flows.fitting import score_each, train_each
from fourfold.flows.stages import Stages
from fourfold.metrics.scored import Answers, Scored
from fourfold.records.experiments import Experiments
from fourfold.stats.refits import other_seeds
from fourfold.store.cache import Cache, Handle
from fourfold.store.workspace import Workspace
from fourfold.tasks import experiments
from fourfold.tasks.bundles import Evaluated, Rows
from fourfold.tasks.experiments import Examined, Side

if TYPE_CHECKING:
    from fourfold.models.training import Trained

Outcome = tuple[Experiments, Sequence[Handle[Any]]]
"""The record, and the stages whose files go into the run folder."""


@dataclass(frozen=True)
class Fit:
    spec: ModelSpec
    trained: Handle["Trained"] | None
    scored: Handle[Scored]


def experiment(stages: Stages, work: Workspace, run: Evaluated) -> Outcome:
    refuted = stages.run("read-ledger", experiments.refuted, work.out, run.rows)
    outcome, best = put_to_test(stages, work.cache, run, {}), examined(run, run.ranking.best)
    return write_up(stages, work.cache, run.config, run.rows, best, outcome, refuted)


def put_to_test(
    stages: Stages, cache: Cache, run: Evaluated, finalists: dict[str, Plan]
) -> Outcome:
    """The declared hypotheses and the loop's finalists meet the test rows, as one family."""
    config, rows = run.config, run.rows
    if not (config.hypotheses or finalists):
        return Experiments(), ()
    plans, seeded = stages.run("plan", experiments.plan, cache, config, finalists, rows).get()
    changes = {name: (declared(run, plan.model), plan.spec) for name, plan in plans.items()}
    changed = fit_changes(stages, cache, run, "experiment", changes)
    retrained = {name: plan for name, plan in plans.items() if plan.retrains}
    bases = {plan.model: plan.base for plan in retrained.values() if plan.base in seeded}
    specs = {name: plan.spec for name, plan in retrained.items() if plan.spec in seeded}
    before = _refit(stages, cache, run.rows, "refit", bases)
    after = _refit(stages, cache, run.rows, "experiment-refit", specs)

    def arguments(name: str, plan: Plan) -> tuple[Any, ...]:
        old = Side(run.scored[plan.model], before.get(plan.model, ()) if plan.retrains else ())
        new = Side(changed[name].scored, after.get(name, ()))
        return cache, config, name, plan, old, new, run.diagnoses[plan.model], rows

    calls = {name: arguments(name, plan) for name, plan in plans.items()}
    trials = stages.each("experiment", experiments.experiment, calls)
    judged = stages.run("judge", experiments.judge, cache, trials).get()
    return Experiments(hypotheses=judged), tuple(trials.values())


def write_up(
    stages: Stages,
    cache: Cache,
    config: Config,
    rows: Rows,
    model: Examined,
    outcome: Outcome,
    tried: Collection[str],
) -> Outcome:
    """Propose what to try next on this model, and write experiments.md."""
    found, files = outcome
    tried = {*tried, *(one.fingerprint for one in found.hypotheses.values())}
    proposals = stages.run("propose", experiments.propose, cache, config, model, rows, tried)
    found = replace(found, proposals=proposals.get())
    written = stages.run("write-up", experiments.write_up, cache, config, found, rows)
    return written.get(), (*files, written)


def declared(run: Evaluated, name: str) -> Fit:
    return Fit(run.config.models[name], run.trained.get(name), run.scored[name])


def examined(run: Evaluated, name: str) -> Examined:
    return Examined(name, run.config.models[name], run.aggregates[name], run.diagnoses[name])


def fit_changes(
    stages: Stages,
    cache: Cache,
    run: Evaluated,
    stage: str,
    changes: Mapping[str, tuple[Fit, ModelSpec]],
) -> dict[str, Fit]:
    """Score each changed model. After a change of threshold, the old fit serves."""
    specs = {name: spec for name, (_, spec) in changes.items()}
    trained = {
        name: old.trained for name, (old, new) in changes.items() if not retrains(old.spec, new)
    }
    new = {name: spec for name, spec in specs.items() if name not in trained and spec.trains}
    trained |= train_each(stages, f"{stage}-", cache, new, run.rows)
    scored = score_each(stages, f"{stage}-", cache, run.config, specs, trained, run.rows)
    return {name: Fit(spec, trained.get(name), scored[name]) for name, spec in specs.items()}


def _refit(
    stages: Stages, cache: Cache, rows: Rows, stage: str, specs: Mapping[str, ModelSpec]
) -> dict[str, tuple[Handle[Answers], ...]]:
    seeds = {name: other_seeds(spec.seed) for name, spec in specs.items()}
    threads = stages.threads(sum(map(len, seeds.values())))
    calls = {n: [(cache, specs[n], seed, rows, threads) for seed in seeds[n]] for n in specs}
    return stages.in_pieces(stage, experiments.refit, calls)
