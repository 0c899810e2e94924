"""Has Great Expectations judge batches. No other module imports that library."""

import functools
import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import great_expectations as gx
import pyarrow as pa
from great_expectations.data_context.types.base import (
    DataContextConfig,
    InMemoryStoreBackendDefaults,
    ProgressBarsConfig,
)
from great_expectations.execution_engine import pandas_execution_engine
from great_expectations.expectations import registry

from fourfold.checks.batch import POSITION, Batch, Breach, Expectation, Judge
from fourfold.faults import ConfigError, suggestion

# The library keeps its current context in a global.
_ONE_AT_A_TIME = threading.Lock()

warnings.filterwarnings("ignore", module="great_expectations")
logging.getLogger("great_expectations").addHandler(logging.NullHandler())


@contextmanager
def judging() -> Iterator[Judge]:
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
            yield functools.partial(_judge, asset.add_batch_definition_whole_dataframe("batch"))
        finally:
            pandas_execution_engine.HASH_THRESHOLD = usual
            gx.data_context.set_context(theirs)


def _judge(definition: Any, batch: Batch) -> Breach | None:
    asked, built = batch.expectation, _built(batch.expectation)
    frame = pa.ipc.open_file(batch.rows).read_all().to_pandas(use_threads=False)
    positions = frame.pop(POSITION)
    detail = {"result_format": "SUMMARY", "partial_unexpected_count": batch.most_positions}
    try:
        result = definition.get_batch({"dataframe": frame}).validate(built, result_format=detail)
    except gx.exceptions.GreatExpectationsError as error:
        raise _crash(asked, error) from error
    return _breach(asked, result, positions)


def _built(asked: Expectation) -> Any:
    # Not as part of a suite made from JSON, which drops an unknown expectation silently.
    known = registry.list_registered_expectation_implementations()
    if asked.type not in known:
        nearest = suggestion(asked.type, known)
        raise ConfigError(f'{asked.origin}: no expectation is called "{asked.type}". {nearest}')
    try:
        return registry.get_expectation_impl(asked.type)(**asked.arguments)
    except Exception as error:
        reason = " ".join(str(error).split())
        raise ConfigError(f"{asked.origin}: the arguments are wrong: {reason}") from error


def _breach(asked: Expectation, result: Any, positions: Any) -> Breach | None:
    # A crash is reported as a mere failure, with its reason at one of two depths.
    for info in (result.exception_info, *result.exception_info.values()):
        if hasattr(info, "get") and info.get("raised_exception"):
            raise _crash(asked, info["exception_message"])
    if result.success:
        return None
    rows = result.result.get("partial_unexpected_index_list") or []
    return Breach(
        stops=result.expectation_config.severity == "critical",
        count=int(result.result.get("unexpected_count") or 0),
        positions=tuple(positions.iloc[rows].tolist()),
        observed=result.result.get("observed_value"),
    )


def _crash(asked: Expectation, reason: object) -> ConfigError:
    return ConfigError(
        f"{asked.origin or asked.type} could not be checked: {reason}\n"
        "Give it plain arguments that fit the type of its column."
    )
