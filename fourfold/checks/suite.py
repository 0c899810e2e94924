"""Runs rules as a Great Expectations suite. No other module imports that library."""

import logging
import math
import threading
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import great_expectations as gx
import polars as pl
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.execution_engine import pandas_execution_engine
from great_expectations.expectations import registry

from fourfold.checks.rules import Batching, Breach, Rule
from fourfold.data.table import Table
from fourfold.faults import ConfigError, suggestion

BATCH_ROWS = 4_000_000
_POSITION = "fourfold.position"

# The library keeps its current context in a global.
_ONE_AT_A_TIME = threading.Lock()

warnings.filterwarnings("ignore", module="great_expectations")
logging.getLogger("great_expectations").addHandler(logging.NullHandler())


def run_suite(table: Table, rules: Sequence[Rule], most_rows: int) -> list[Breach]:
    """The rules that the table breaks, each with the first `most_rows` rows that break it."""
    found: dict[Rule, Breach] = {}
    detail = {"result_format": "SUMMARY", "partial_unexpected_count": most_rows}
    with _batch_definition() as definition:
        suites = [(together, _suite(together)) for together in _sharing_batches(rules)]
        for together, suite in suites:
            for batch in _batches(table, together):
                frame = batch.to_pandas()
                del frame[_POSITION]
                try:
                    results = definition.get_batch({"dataframe": frame}).validate(
                        suite, result_format=detail
                    )
                except gx.exceptions.GreatExpectationsError as error:
                    raise _crash(together[0], error) from error
                # Results come in another order.
                by_index = {r.expectation_config.meta["index"]: r for r in results.results}
                for index, rule in enumerate(together):
                    if breach := _breach(rule, by_index[index], batch[_POSITION]):
                        found[rule] = _added(breach, found.get(rule), most_rows)
    return [found[rule] for rule in rules if rule in found]


@contextmanager
def _batch_definition() -> Iterator[Any]:
    settings = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(init_temp_docs_sites=False),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    with _ONE_AT_A_TIME:
        # A caller who uses the library too must get their own context back.
        theirs = getattr(gx.data_context.project_manager, "_ProjectManager__project", None)
        context = gx.get_context(mode="ephemeral", project_config=settings)
        asset = context.data_sources.add_pandas("fourfold").add_dataframe_asset("table")
        # Fingerprinting a batch takes several times as long as checking it, and we never read it.
        usual, pandas_execution_engine.HASH_THRESHOLD = pandas_execution_engine.HASH_THRESHOLD, 0
        try:
            yield asset.add_batch_definition_whole_dataframe("batch")
        finally:
            pandas_execution_engine.HASH_THRESHOLD = usual
            gx.data_context.set_context(theirs)


def _sharing_batches(rules: Sequence[Rule]) -> list[list[Rule]]:
    """Our row-by-row rules share one pass. Any other rule gets only its own columns."""
    passes: defaultdict[Rule | None, list[Rule]] = defaultdict(list)
    for rule in rules:
        passes[None if rule.batching == "rows" and rule.origin is None else rule].append(rule)
    return list(passes.values())


def _suite(rules: Sequence[Rule]) -> Any:
    # Built one by one, since a suite made from JSON drops an unknown expectation silently.
    expectations = [_expectation(rule, index) for index, rule in enumerate(rules)]
    return gx.ExpectationSuite("fourfold", expectations=expectations)


def _expectation(rule: Rule, index: int) -> Any:
    known = registry.list_registered_expectation_implementations()
    if rule.type not in known:
        raise ConfigError(
            f'{rule.origin}: no expectation is called "{rule.type}". {suggestion(rule.type, known)}'
        )
    try:
        return registry.get_expectation_impl(rule.type)(**rule.arguments, meta={"index": index})
    except Exception as error:
        reason = " ".join(str(error).split())
        raise ConfigError(f"{rule.origin}: the arguments are wrong: {reason}") from error


def _batches(table: Table, rules: Sequence[Rule]) -> Iterator[pl.DataFrame]:
    inputs = {name: values for rule in rules for name, values in rule.inputs.items()}
    selected = [pl.col(_POSITION), *(values.alias(name) for name, values in inputs.items())]
    frame = table.frame.with_row_index(_POSITION)
    count = max(1, math.ceil(table.rows / BATCH_ROWS))
    batching: Batching = rules[0].batching
    if batching == "rows":
        parts = [frame.slice(part * BATCH_ROWS, BATCH_ROWS) for part in range(count)]
    elif batching == "values" and count > 1:
        share = next(iter(inputs.values())).hash() % count
        parts = [frame.filter(share == part) for part in range(count)]
    else:
        parts = [frame.head(0) if batching == "header" else frame]
    return (part.select(selected).collect() for part in parts)


def _breach(rule: Rule, result: Any, positions: pl.Series) -> Breach | None:
    # A crash is reported as a mere failure, with its reason at one of two depths.
    for info in (result.exception_info, *result.exception_info.values()):
        if hasattr(info, "get") and info.get("raised_exception"):
            raise _crash(rule, info["exception_message"])
    if result.success:
        return None
    return Breach(
        rule,
        stops=result.expectation_config.severity == "critical",
        count=int(result.result.get("unexpected_count") or 0),
        positions=tuple(positions.gather(result.result.get("partial_unexpected_index_list") or [])),
        observed=result.result.get("observed_value"),
    )


def _crash(rule: Rule, reason: object) -> ConfigError:
    return ConfigError(
        f"{rule.origin or rule.type} could not be checked: {reason}\n"
        "Give it plain arguments that fit the type of its column."
    )


def _added(new: Breach, earlier: Breach | None, most_rows: int) -> Breach:
    if earlier is None:
        return new
    positions = tuple(sorted(earlier.positions + new.positions)[:most_rows])
    return Breach(new.rule, new.stops, earlier.count + new.count, positions, new.observed)
