"""The loop's search. It tries changes on the tuning rows, and builds on the best of each round."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from fourfold.config.models import ModelSpec
from fourfold.config.reading import config_yaml
from fourfold.config.root import Config
from fourfold.data.table import Table
from fourfold.experiments.changes import Step, fingerprint
from fourfold.experiments.effects import default_margin, effect, gain
from fourfold.experiments.evidence import Evidence
from fourfold.experiments.factors import Plan
from fourfold.experiments.ideas import Idea, ideas
from fourfold.experiments.proposals import free_name, untried
from fourfold.metrics.metric import Metric
from fourfold.metrics.predictions import Predictions
from fourfold.phrases import counted
from fourfold.records.experiments import Effect, Experiment, Loop, Screened

ROUND = 3
"""Changes that are tried side by side. Not the number of cores, which must not shape results."""
MOST_FINALISTS = 5
IMPROVED = "improved.yaml"
_MOST_NAME_LETTERS = 40


@dataclass(frozen=True)
class Candidate:
    idea: Idea
    step: Step


@dataclass(frozen=True)
class Screening:
    """A candidate against the model that it changes, on the tuning rows."""

    effect: Effect
    promising: bool


@dataclass(frozen=True)
class Attempt:
    record: Screened
    parent: ModelSpec
    path: tuple[Candidate, ...]
    """The steps that were kept before it, then itself."""

    @property
    def spec(self) -> ModelSpec:
        return self.path[-1].step.spec


@dataclass(frozen=True, kw_only=True)
class Search:
    model: str
    start: ModelSpec
    validation: float | None
    budget: int
    exploratory: bool
    attempts: tuple[Attempt, ...] = ()

    @property
    def kept(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.record.kept]

    @property
    def spec(self) -> ModelSpec:
        """The model that the next round changes."""
        return self.kept[-1].spec if self.kept else self.start

    @property
    def left(self) -> int:
        return self.budget - len(self.attempts)


def next_round(
    search: Search, evidence: Evidence, config: Config, table: Table, refuted: Collection[str]
) -> dict[str, Candidate]:
    """Ideas for the deciding metric, less those that have failed on this kind of model."""
    base, attempts = search.spec, search.attempts
    failed = [
        attempt.record.change
        for attempt in attempts
        if not attempt.record.promising and attempt.parent.kind == base.kind
    ]
    useful = [i for i in ideas(evidence) if i.metric == config.metric and i.change not in failed]
    seen = [attempt.spec for attempt in attempts]
    fresh = (
        Candidate(idea, step)
        for idea, step in untried(useful, base, config, table, refuted)
        if step.spec not in seen and fingerprint(search.start, step.spec) not in refuted
    )
    numbered = enumerate(islice(fresh, min(ROUND, search.left)), len(attempts) + 1)
    return {f"loop-{number}-{one.idea.name}": one for number, one in numbered}


def screen(
    before: Predictions, after: Predictions, metric: Metric, misses_floor: bool
) -> Screening:
    """Promising is a lower bar than supported: the margin, and one standard error.

    Recall that comes of missing a threshold rule's floor under precision is no gain.
    """
    found = effect([before], [after], metric)
    gained, margin = gain(found).value, default_margin(found.baseline, metric)
    bar = max(margin or 0.0, found.standard_error or 0.0)
    is_hollow = misses_floor and metric.needs == "prediction"
    return Screening(found, gained is not None and gained > bar and not is_hollow)


def advance(
    search: Search, candidates: Mapping[str, Candidate], results: Mapping[str, Screening]
) -> Search:
    gains = {name: gain(one.effect).value or 0.0 for name, one in results.items() if one.promising}
    best = max(gains, key=gains.__getitem__, default=None)
    path = search.kept[-1].path if search.kept else ()
    attempts = (
        Attempt(
            Screened(
                change=one.step.change,
                validation=results[name].effect.experiment,
                name=name,
                description=one.step.description,
                evidence=one.idea.evidence,
                after=tuple(attempt.record.name for attempt in search.kept),
                difference=results[name].effect.difference,
                promising=results[name].promising,
                kept=name == best,
            ),
            search.spec,
            (*path, one),
        )
        for name, one in candidates.items()
    )
    return replace(search, attempts=(*search.attempts, *attempts))


def finalists(search: Search, metric: str, taken: Collection[str]) -> dict[str, Plan]:
    """The last steps kept, each with those before it, against the model at the start."""
    plans = {}
    for attempt in search.kept[-MOST_FINALISTS:]:
        path = _in_force(attempt.path)
        plans[free_name(attempt.record.name, taken)] = Plan(
            model=search.model,
            base=search.start,
            steps=tuple(one.step for one in path),
            metric=metric,
            statement=" ".join(one.idea.statement for one in path),
            exploratory=search.exploratory,
        )
    return plans


def _in_force(path: tuple[Candidate, ...]) -> list[Candidate]:
    """A new kind leaves the parameters of the old one behind."""
    last = max((at for at, one in enumerate(path) if one.step.factor == "kind"), default=0)
    return [c for at, c in enumerate(path) if at >= last or not c.step.factor.startswith("params.")]


def conclude(
    search: Search,
    plans: Mapping[str, Plan],
    judged: Mapping[str, Experiment],
    config: Config,
    folder: Path,
) -> tuple[Loop, Config]:
    """Also gives the config to go on with, and writes it into `folder` if it is a better one."""
    adopted = _adopted({name: judged[name] for name in plans})
    loop = Loop(
        model=search.model,
        validation=search.validation,
        budget=search.budget,
        stopped="nothing_promising" if search.left else "budget",
        finalists=tuple(plans),
        exploratory=search.exploratory,
        summary=_summary(search, judged[adopted] if adopted else None),
    )
    if adopted is None:
        return loop, config
    # Beside the old model, which hypotheses and gates may still name.
    name = free_name(f"{search.model[:_MOST_NAME_LETTERS]}-improved", config.models)
    improved = config.model_copy(update={"models": config.models | {name: plans[adopted].spec}})
    comment = "".join(c if c.isprintable() else " " for c in loop.summary)
    text = f"# {comment}\n# The result is the model {name}.\n{config_yaml(improved)}"
    (folder / IMPROVED).write_text(text, encoding="utf-8")
    return replace(loop, adopted=adopted, config=IMPROVED, improved_model=name), improved


def _adopted(judged: Mapping[str, Experiment]) -> str | None:
    """A later step must add the margin of its own, or it would ride on an earlier one's gain."""
    adopted, bar = None, 0.0
    for name, one in judged.items():
        gained = gain(one).value or 0.0
        if one.verdict == "supported" and gained >= bar:
            adopted, bar = name, gained + (one.margin or 0.0)
    return adopted


def _summary(search: Search, adopted: Experiment | None) -> str:
    tried = len(search.attempts)
    text = f"The loop tried {counted(tried, 'change')} to {search.model}"
    if adopted:
        text += f" and adopted {adopted.description}: {adopted.movement}."
    elif tried:
        text += f", and none was {'supported' if search.kept else 'promising'}."
    else:
        return f"The evidence suggests no untried change to {search.model}."
    caveat = " The findings are exploratory: the same rows chose and judged them."
    return text + caveat * search.exploratory
