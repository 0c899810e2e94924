"""The loop's own stages: suggest, screen and adopt."""

from pathlib import Path

from fourfold.config.root import Config
from fourfold.experiments import search as searching
from fourfold.experiments.factors import Plan
from fourfold.experiments.search import Candidate, Screening, Search
from fourfold.metrics.registry import MetricSet
from fourfold.metrics.scored import Scored
from fourfold.records.experiments import Experiment, Loop
from fourfold.store.cache import Cache, Handle
from fourfold.tasks.bundles import Rows
from fourfold.tasks.experiments import Examined


def suggest(
    cache: Cache, config: Config, search: Search, model: Examined, rows: Rows, refuted: set[str]
) -> Handle[dict[str, Candidate]]:
    return cache.get(
        "suggest",
        (config, search, model, sorted(refuted)),
        lambda _: searching.next_round(
            search, model.evidence(config, rows), config, rows.table.get(), refuted
        ),
    )


def screen(
    cache: Cache, config: Config, before: Handle[Scored], after: Handle[Scored]
) -> Handle[Screening]:
    def make(_: Path) -> Screening:
        old, new, metric = before.get(), after.get(), MetricSet.of(config).get(config.metric)
        return searching.screen(old.tuning, new.tuning, metric, new.shortfall > old.shortfall)

    return cache.get("screen", (before, after, config.metric), make)


def adopt(
    cache: Cache,
    config: Config,
    search: Search,
    finalists: dict[str, Plan],
    judged: dict[str, Experiment],
) -> Handle[tuple[Loop, Config]]:
    inputs = (search, finalists, judged, config)
    return cache.get("adopt", inputs, lambda folder: searching.conclude(*inputs, folder))
