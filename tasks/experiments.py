"""Refit, experiment, judge and propose."""

from dataclasses import dataclass, replace
from pathlib import Path

from fourfold.config.models import ModelSpec
from fourfold.config.root import Config
from fourfold.data.sides import TEST
from fourfold.experiments import effects, factors, ledger, notebook, proposals, verdicts
from fourfold.experiments.changed_rows import Setting, export_changed_rows
from fourfold.experiments.effects import Fits, Trial
from fourfold.experiments.evidence import Evidence, gather
from fourfold.experiments.factors import Plan
from fourfold.metrics.aggregate import Aggregate
from fourfold.metrics.decide import decide
from fourfold.metrics.registry import MetricSet
from fourfold.metrics.scored import Answers, Scored
from fourfold.models.spec import is_deterministic
from fourfold.records.diagnosis import Diagnosis
from fourfold.records.experiments import Experiment, Experiments, Proposal
from fourfold.store.cache import Cache, Handle
from fourfold.tasks.bundles import Rows


@dataclass(frozen=True)
class Side:
    """A model before or after a change."""

    scored: Handle[Scored]
    refits: tuple[Handle[Answers], ...] = ()


@dataclass(frozen=True)
class Examined:
    """A model with what the run has learnt of it."""

    name: str
    spec: ModelSpec
    aggregate: Handle[Aggregate]
    diagnosis: Handle[Diagnosis]

    def evidence(self, config: Config, rows: Rows) -> Evidence:
        found = (self.aggregate.get(), self.diagnosis.get(), rows.table.get(), rows.split.get())
        return gather(self.spec, *found, MetricSet.of(config), config.metric)


def plan(
    cache: Cache, config: Config, finalists: dict[str, Plan], rows: Rows
) -> Handle[tuple[dict[str, Plan], tuple[ModelSpec, ...]]]:
    """Also gives the models that a seed affects, since only their libraries can tell."""

    def make(_: Path) -> tuple[dict[str, Plan], tuple[ModelSpec, ...]]:
        plans = factors.plan(config, rows.table.get()) | finalists
        sides = (spec for one in plans.values() if one.retrains for spec in (one.base, one.spec))
        return plans, tuple(spec for spec in sides if not is_deterministic(spec))

    return cache.get("plan", (config, finalists, rows.table), make)


def refit(cache: Cache, spec: ModelSpec, seed: int, rows: Rows, threads: int) -> Handle[Answers]:
    """Only the answers are kept: nobody will use the model."""
    spec = spec.model_copy(update={"threshold": None, "seed": seed})

    def make(_: Path) -> Answers:
        from fourfold.models import scoring, training

        table, split = rows.table.get(), rows.split.get()
        trained = training.train(spec, table, split, threads)
        return scoring.score(trained, table, split, threads)

    return cache.get("refit", (spec, rows), make)


def experiment(
    cache: Cache,
    config: Config,
    name: str,
    plan: Plan,
    before: Side,
    after: Side,
    diagnosis: Handle[Diagnosis],
    rows: Rows,
) -> Handle[Trial]:
    metrics = MetricSet.of(config)

    def make(folder: Path) -> Trial:
        table, split = rows.table.get(), rows.split.get()

        def fits(side: Side, spec: ModelSpec) -> Fits:
            others = (
                decide(one.get(), table, split, spec.threshold, metrics) for one in side.refits
            )
            return [scored.judged for scored in (side.scored.get(), *others)]

        sides = fits(before, plan.base), fits(after, plan.spec)
        trial = effects.measure(plan, *sides, metrics, config.metric)
        setting = Setting(table, split, config.errors, diagnosis.get())
        old, new = before.scored.get(), after.scored.get()
        changed_rows = export_changed_rows(name, plan, old, new, setting, folder)
        return replace(trial, changed_rows=changed_rows, misses_floor=new.shortfall > old.shortfall)

    return cache.get(
        "experiment", (name, plan, before, after, diagnosis, metrics, config.metric), make
    )


def judge(cache: Cache, trials: dict[str, Handle[Trial]]) -> Handle[dict[str, Experiment]]:
    return cache.get(
        "judge", trials, lambda _: verdicts.judge({name: one.get() for name, one in trials.items()})
    )


def refuted(out: Path, rows: Rows) -> set[str]:
    data = rows.table.get().summary()
    return ledger.refuted(out, data.digest, data.target)


def propose(
    cache: Cache, config: Config, model: Examined, rows: Rows, tried: set[str]
) -> Handle[tuple[Proposal, ...]]:
    def make(_: Path) -> tuple[Proposal, ...]:
        evidence = model.evidence(config, rows)
        return proposals.propose(model.name, evidence, config, rows.table.get(), tried)

    return cache.get("propose", (config, model, sorted(tried)), make)


def write_up(cache: Cache, config: Config, found: Experiments, rows: Rows) -> Handle[Experiments]:
    def make(folder: Path) -> Experiments:
        text = notebook.notebook(config.name, config.metric, found)
        (folder / notebook.FILE).write_text(text, encoding="utf-8")
        data, is_test = rows.table.get().summary(), (rows.split.get().side == TEST).view("u1")
        return replace(found, test_set=ledger.name_test_set(data.digest, data.target, is_test.data))

    return cache.get("write-up", (config.name, config.metric, found, rows), make)
