"""Load, resolve the config, validate and split."""

from pathlib import Path

from fourfold import resolve as resolving
from fourfold.checks import gate
from fourfold.checks.sides import check_split
from fourfold.config.root import Config
from fourfold.data import load as loading
from fourfold.data import split as splitting
from fourfold.data.sides import Split
from fourfold.data.source import open_source
from fourfold.data.table import Table
from fourfold.experiments.factors import specs_of
from fourfold.gates.rules import check_rules
from fourfold.models.libraries import library
from fourfold.models.spec import columns_used
from fourfold.records.checks import Check
from fourfold.records.table import SplitMode
from fourfold.store.cache import Cache, Handle
from fourfold.tasks.bundles import Rows

Used = tuple[str, ...]
"""The columns that some model or hypothesis trains on."""


def load(cache: Cache, config: Config) -> Handle[Table]:
    source, wanted = open_source(config.data), loading.Wanted.of(config)
    inputs = (source.digest, [part.name for part in source.parts], wanted)
    return cache.get("load", inputs, lambda _: loading.load(source, wanted), source.verify)


def resolve(cache: Cache, config: Config, table: Handle[Table]) -> Handle[tuple[Config, Used]]:
    """Every mistake in the config comes out here, before any training."""

    def make(_: Path) -> tuple[Config, Used]:
        resolved = resolving.resolve(config, table.get())
        check_rules(resolved, table.get())
        specs = [*resolved.models.values(), *specs_of(resolved, table.get())]
        used = {column.name for spec in specs for column in columns_used(spec, table.get())}
        return resolved, tuple(sorted(used))

    return cache.get("resolve", (config, table), make)


def validate(
    cache: Cache, config: Config, table: Handle[Table], used: Used, will_train: bool
) -> Handle[gate.Validation]:
    def make(_: Path) -> gate.Validation:
        if will_train:
            # This fills the wait for the helper, which is importing Great Expectations.
            library("sklearn.linear_model")
        return gate.validate(table.get(), checks, used)

    checks, suite = config.checks, Path(config.checks.suite or "")
    inputs = (table, checks, used, suite.read_bytes().hex() if suite.is_file() else None)
    return cache.get("validate", inputs, make)


def split(
    cache: Cache, config: Config, table: Handle[Table], keep: SplitMode | None
) -> Handle[Split]:
    def made(mode: SplitMode | None) -> Handle[Split]:
        how = (config.split, any(spec.trains for spec in config.models.values()), mode)
        return cache.get("split", (table, how), lambda _: splitting.split(table.get(), *how))

    # Later stages are keyed by this one, so a reference that changes nothing stays out of its key.
    plain = made(None)
    return plain if keep in (None, plain.get().mode) else made(keep)


def validate_split(cache: Cache, rows: Rows, used: Used) -> Handle[tuple[Check, ...]]:
    return cache.get(
        "sides", (rows, used), lambda _: check_split(rows.table.get(), rows.split.get(), used)
    )
