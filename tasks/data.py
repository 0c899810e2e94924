"""Load, validate and split."""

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
from fourfold.models.spec import columns_used
from fourfold.records.checks import Check
from fourfold.records.table import SplitMode
from fourfold.store.cache import Cache, Handle
from fourfold.tasks.bundles import Rows


def load(cache: Cache, config: Config) -> Handle[Table]:
    source, wanted = open_source(config.data), loading.Wanted.of(config)
    inputs = (source.digest, [part.name for part in source.parts], wanted)
    return cache.get("load", inputs, lambda _: loading.load(source, wanted), source.verify)


def resolve(cache: Cache, config: Config, table: Handle[Table]) -> Handle[Config]:
    return cache.get("resolve", (config, table), lambda _: resolving.resolve(config, table.get()))


def validate(cache: Cache, config: Config, table: Handle[Table]) -> Handle[gate.Validation]:
    checks, used = config.checks, _used(config, table.get())
    suite = Path(checks.suite or "")
    inputs = (table, checks, used, suite.read_bytes().hex() if suite.is_file() else None)
    return cache.get("validate", inputs, lambda _: gate.validate(table.get(), checks, used))


def split(
    cache: Cache, config: Config, table: Handle[Table], keep: SplitMode | None
) -> Handle[Split]:
    how = (config.split, any(spec.trains for spec in config.models.values()), keep)
    return cache.get("split", (table, how), lambda _: splitting.split(table.get(), *how))


def validate_split(cache: Cache, config: Config, rows: Rows) -> Handle[tuple[Check, ...]]:
    table = rows.table.get()
    how = (config.checks, _used(config, table))
    return cache.get("sides", (rows, how), lambda _: check_split(table, rows.split.get(), *how))


def _used(config: Config, table: Table) -> tuple[str, ...]:
    trained = [spec for spec in config.models.values() if spec.trains]
    return tuple(sorted({column.name for spec in trained for column in columns_used(spec, table)}))
