"""Profile the data, and judge the run against its gates and its reference."""

from pathlib import Path

import polars as pl

from fourfold.config.root import Config
from fourfold.data.table import Table
from fourfold.gates.collapse import collapsed_features
from fourfold.gates.gating import judge_run
from fourfold.gates.keys import KEYS
from fourfold.gates.profile import Profile, write_profile
from fourfold.gates.stored import Stored
from fourfold.gates.today import Today
from fourfold.metrics.scored import Scored
from fourfold.records.checks import Check
from fourfold.records.gates import Gating
from fourfold.store.cache import Cache, Handle
from fourfold.store.reference import pinned_id
from fourfold.store.runs import read_result
from fourfold.tasks.bundles import Evaluated, Rows


def validate_against(
    cache: Cache, config: Config, table: Handle[Table], reference: Path
) -> Handle[Check]:
    return cache.get(
        "collapse",
        (config, table, _state(reference)),
        lambda _: collapsed_features(config, table.get(), Stored.of(read_result(reference))),
    )


def profile(cache: Cache, config: Config, rows: Rows, best: Handle[Scored]) -> Handle[Profile]:
    return cache.get(
        "profile",
        (config.models, config.metrics, rows, best),
        lambda to: write_profile(config, rows.table.get(), rows.split.get(), best.get(), to),
    )


def gate(cache: Cache, run: Evaluated, reference: Path | None) -> Handle[Gating]:
    config, best, profiled = run.config, run.ranking.best, run.profile
    pinned = reference is not None and pinned_id(reference.parent) == reference.name

    def make(_: Path) -> Gating:
        stored = Stored.of(read_result(reference)) if reference else None
        wanted = {best, stored and stored.result.best, *(rule.model for rule in config.gates)}
        names = [name for name in config.models if name in wanted]
        today = Today(
            config=config,
            table=run.rows.table.get(),
            split=run.rows.split.get(),
            best=best,
            scored={name: run.scored[name].get() for name in names},
            aggregates={name: run.aggregates[name].get() for name in names},
            importance={name: run.diagnoses[name].get().importance for name in names},
            profile=profiled.get(),
            keys=pl.scan_parquet(profiled.files / KEYS, glob=False, hive_partitioning=False),
        )
        return judge_run(today, stored, pinned)

    inputs = (config, profiled, run.aggregates, run.diagnoses, reference and _state(reference))
    return cache.get("gate", (inputs, pinned), make)


def _state(reference: Path) -> tuple[str, list[int]]:
    """A run never changes, but its files can be lost and put back."""
    sizes = (path.stat().st_size for path in sorted(reference.rglob("*")) if path.is_file())
    return reference.name, list(sizes)
