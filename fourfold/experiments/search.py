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
from fourfold.experiments.verdicts import movement
from fourfold.metrics.metric import Metric
from fourfold.metrics.predictions import Predictions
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
    """Ideas for the deciding metric, less those that this kind of model already gained nothing by."""
    base, attempts = search.spec, search.attempts
    failed = [
        attempt.record.change
        for attempt in attempts
        if not attempt.record.promising and attempt.parent.kind == base.kind
    ]
    useful = [i for i in ideas(evidence) if i.metric == config.metric and i.change not in failed]
    tried = {*refuted, *(fingerprint(base, attempt.spec) for attempt in attempts)}
    fresh = (
        Candidate(idea, step)
        for idea, step in untried(useful, base, config, table, tried)
        if fingerprint(search.start, step.spec) not in refuted
    )
    numbered = enumerate(islice(fresh, min(ROUND, search.left)), len(attempts) + 1)
    return {f"loop-{number}-{one.idea.name}": one for number, one in numbered}


def screen(before: Predictions, after: Predictions, metric: Metric) -> Screening:
    """Promising is a lower bar than supported: the margin, and one standard error."""
    found = effect([before], [after], metric)
    gained, margin = gain(found).value, default_margin(found.baseline, metric)
    bar = max(margin or 0.0, found.standard_error or 0.0)
    return Screening(found, gained is not None and gained > bar)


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


def finalists(search: Search, metric: Metric, taken: Collection[str]) -> dict[str, Plan]:
    """The best on the tuning rows first. Each is to be compared with the model at the start."""
    promising = [attempt for attempt in search.attempts if attempt.record.promising]
    promising.sort(key=lambda a: a.record.validation or 0.0, reverse=metric.higher_is_better)
    return {
        free_name(attempt.record.name, taken): Plan(
            model=search.model,
            base=search.start,
            steps=tuple(one.step for one in attempt.path),
            metric=metric.name,
            statement=" ".join(one.idea.statement for one in attempt.path),
            exploratory=search.exploratory,
        )
        for attempt in promising[:MOST_FINALISTS]
    }


def conclude(
    search: Search,
    plans: Mapping[str, Plan],
    judged: Mapping[str, Experiment],
    config: Config,
    folder: Path,
) -> Loop:
    """Adopts by the order on the tuning rows: the test rows may only say yes or no."""
    adopted = next((name for name in plans if judged[name].verdict == "supported"), None)
    tried = len(search.attempts)
    summary = f"The loop tried {tried} change{'s' * (tried != 1)} to {search.model}"
    if adopted:
        one = judged[adopted]
        summary += f" and adopted {one.description}: {movement(one)}."
    else:
        summary += f", and none was {'supported' if plans else 'promising'}."
    if search.exploratory:
        summary += " The findings are exploratory: the same rows chose and judged them."
    if adopted:
        text = _improved(config, search.model, plans[adopted].spec, summary)
        (folder / IMPROVED).write_text(text, encoding="utf-8")
    return Loop(
        model=search.model,
        validation=search.validation,
        budget=search.budget,
        stopped="nothing_promising" if search.left else "budget",
        finalists=tuple(plans),
        adopted=adopted,
        config=adopted and IMPROVED,
        exploratory=search.exploratory,
        summary=summary,
    )


def _improved(config: Config, model: str, spec: ModelSpec, summary: str) -> str:
    """The model is added beside the old one, which hypotheses and gates may still name."""
    name = free_name(f"{model[:_MOST_NAME_LETTERS]}-improved", config.models)
    comment = "".join(c if c.isprintable() else " " for c in summary)
    improved = config.model_copy(update={"models": config.models | {name: spec}})
    return f"# {comment}\n# The result is the model {name}.\n{config_yaml(improved)}"
