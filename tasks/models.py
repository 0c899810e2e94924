"""Train, score, aggregate, compare and analyse errors.

The code that fits and scores is imported late: it loads SciPy, which a rerun does without.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from fourfold.analysis.diagnose import diagnose
from fourfold.checks.findings import findings
from fourfold.config.models import ModelSpec
from fourfold.config.root import Config
from fourfold.metrics import aggregate as aggregating
from fourfold.metrics.best import rank
from fourfold.metrics.decide import decide
from fourfold.metrics.registry import MetricSet
from fourfold.metrics.scored import Answers, Scored
from fourfold.models.partitions import joined
from fourfold.models.supplied import supplied
from fourfold.records.checks import Check
from fourfold.records.diagnosis import Diagnosis
from fourfold.records.performance import Ranking
from fourfold.store.cache import Cache, Handle
from fourfold.store.predictions import write_predictions
from fourfold.tasks.bundles import Rows

if TYPE_CHECKING:
    from fourfold.models.training import Trained

Compared = tuple[Ranking, tuple[Check, ...], dict[str, tuple[str, ...]]]
"""The ranking, the findings, and what each model's training had to say."""


def train_fold(cache: Cache, spec: ModelSpec, fold: int, rows: Rows) -> Handle["Trained"]:
    spec = spec.model_copy(update={"threshold": None})

    def make(_: Path) -> "Trained":
        from fourfold.models import training

        return training.train_one(spec, rows.table.get(), rows.split.get(), fold, threads=1)

    return cache.get("fold", (spec, fold, rows), make)


def train(
    cache: Cache, spec: ModelSpec, folds: tuple[Handle["Trained"], ...], rows: Rows, threads: int
) -> Handle["Trained"]:
    spec = spec.model_copy(update={"threshold": None})

    def make(_: Path) -> "Trained":
        from fourfold.models import training

        whole = training.train_one(spec, rows.table.get(), rows.split.get(), None, threads)
        return training.with_folds(whole, (fold.get() for fold in folds))

    return cache.get("train", (spec, rows), make)


def predict(
    cache: Cache, trained: Handle["Trained"], part: int, rows: Rows, threads: int
) -> Handle[Answers]:
    def make(_: Path) -> Answers:
        from fourfold.models import scoring

        table, split = rows.table.get(), rows.split.get()
        return scoring.score_partition(trained.get(), table, split, part, threads)

    return cache.get("answers", (trained, part), make)


def score(
    cache: Cache, config: Config, spec: ModelSpec, parts: tuple[Handle[Answers], ...], rows: Rows
) -> Handle[Scored]:
    """`parts` are a trained model's answers. A supplied model has none."""
    metrics = MetricSet.of(config)

    def make(_: Path) -> Scored:
        table, split = rows.table.get(), rows.split.get()
        found = [part.get() for part in parts]
        answers = joined(found) if found else supplied(spec, table, split)
        return decide(answers, table, split, spec.threshold, metrics)

    return cache.get("score", (spec, parts, rows, metrics), make)


def aggregate(
    cache: Cache, config: Config, scored: Handle[Scored], rows: Rows
) -> Handle[aggregating.Aggregate]:
    how = (MetricSet.of(config), config.slices, config.sweep)
    return cache.get(
        "aggregate",
        (scored, how),
        lambda _: aggregating.aggregate(scored.get(), rows.table.get(), *how),
    )


def export(
    cache: Cache,
    name: str,
    scored: Handle[Scored],
    aggregated: Handle[aggregating.Aggregate],
    rows: Rows,
) -> Handle[None]:
    def make(folder: Path) -> None:
        path = folder / "predictions" / f"{name}.parquet"
        write_predictions(scored.get(), rows.table.get(), rows.split.get(), path)
        if (sweep := aggregated.get().sweep) is not None:
            (folder / "sweeps").mkdir()
            sweep.sink_parquet(folder / "sweeps" / f"{name}.parquet")

    return cache.get("export", (name, scored, aggregated), make)


def compare(
    cache: Cache,
    config: Config,
    trained: dict[str, Handle["Trained"]],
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
    trained: Handle["Trained"] | None,
    rows: Rows,
) -> Handle[Diagnosis]:
    def make(folder: Path) -> Diagnosis:
        return diagnose(
            name,
            _values(scored),
            config.models,
            trained.get() if trained else None,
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
