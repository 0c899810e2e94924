"""Train, score, aggregate, compare and analyse errors."""

from pathlib import Path

from fourfold.analysis.diagnose import diagnose
from fourfold.checks.findings import findings
from fourfold.config.models import ModelSpec
from fourfold.config.root import Config
from fourfold.metrics import aggregate as aggregating
from fourfold.metrics.best import rank
from fourfold.metrics.decide import decide
from fourfold.metrics.registry import MetricSet
from fourfold.metrics.scored import Answers, Scored
from fourfold.models import scoring, training
from fourfold.models.supplied import supplied
from fourfold.models.training import Trained
from fourfold.records.checks import Check
from fourfold.records.diagnosis import Diagnosis
from fourfold.records.performance import Ranking
from fourfold.store.cache import Cache, Handle
from fourfold.tasks.bundles import Rows

Compared = tuple[Ranking, tuple[Check, ...], dict[str, tuple[str, ...]]]
"""The ranking, the findings, and what each model's training had to say."""


def train(cache: Cache, spec: ModelSpec, rows: Rows, threads: int) -> Handle[Trained]:
    spec = spec.model_copy(update={"threshold": None})
    return cache.get(
        "train",
        (spec, rows),
        lambda _: training.train(spec, rows.table.get(), rows.split.get(), threads),
    )


def score(
    cache: Cache,
    config: Config,
    spec: ModelSpec,
    trained: Handle[Trained] | None,
    rows: Rows,
    threads: int,
) -> Handle[Scored]:
    metrics = MetricSet.of(config)

    def answer(_: Path) -> Answers:
        assert trained is not None
        return scoring.score(trained.get(), rows.table.get(), rows.split.get(), threads)

    def make(_: Path) -> Scored:
        table, split = rows.table.get(), rows.split.get()
        # The model's answers are cached apart, so that a new threshold does not ask for them again.
        answers = (
            supplied(spec, table, split)
            if trained is None
            else cache.get("answers", trained, answer).get()
        )
        return decide(answers, table, split, spec.threshold, metrics)

    return cache.get("score", (spec, trained, rows, metrics), make)


def aggregate(
    cache: Cache, config: Config, scored: Handle[Scored], rows: Rows
) -> Handle[aggregating.Aggregate]:
    how = (MetricSet.of(config), config.slices, config.sweep)
    return cache.get(
        "aggregate",
        (scored, how),
        lambda _: aggregating.aggregate(scored.get(), rows.table.get(), *how),
    )


def compare(
    cache: Cache,
    config: Config,
    trained: dict[str, Handle[Trained]],
    scored: dict[str, Handle[Scored]],
    aggregates: dict[str, Handle[aggregating.Aggregate]],
    rows: Rows,
) -> Handle[Compared]:
    def make(_: Path) -> Compared:
        metric = MetricSet.of(config).get(config.metric)
        ranking = rank(_values(scored), config.models, metric, config.baseline)
        performances = {name: handle.get().performance for name, handle in aggregates.items()}
        notes = {name: handle.get().notes for name, handle in trained.items()}
        return ranking, findings(rows.table.get(), config, performances, ranking), notes

    return cache.get("compare", (config, scored, aggregates), make)


def analyze_errors(
    cache: Cache,
    config: Config,
    name: str,
    scored: dict[str, Handle[Scored]],
    trained: Handle[Trained] | None,
    rows: Rows,
) -> Handle[Diagnosis]:
    def make(folder: Path) -> Diagnosis:
        return diagnose(
            name,
            _values(scored),
            config.models,
            trained and trained.get(),
            rows.table.get(),
            rows.split.get(),
            config.errors,
            config.slices,
            MetricSet.of(config).get(config.metric),
            folder,
        )

    return cache.get("analyze", (name, scored, config.errors, config.slices, config.metric), make)


def _values(scored: dict[str, Handle[Scored]]) -> dict[str, Scored]:
    return {name: handle.get() for name, handle in scored.items()}
