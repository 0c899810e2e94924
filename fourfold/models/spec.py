"""What can be said of a model's config before any training."""

from difflib import get_close_matches
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from fourfold.config.models import ModelSpec
from fourfold.data.labels import match_labels
from fourfold.data.sql_expression import columns_in, evaluate
from fourfold.data.table import Column, Table
from fourfold.faults import ConfigError, suggestion
from fourfold.metrics.predictions import Array
from fourfold.models.inputs import Inputs
from fourfold.models.lesson import Output
from fourfold.models.supplied import supplied_columns
from fourfold.records.table import Role

if TYPE_CHECKING:
    from fourfold.models.kinds import Family

_LEAKS: dict[Role, str] = {
    "target": "is the target",
    "id": "names the rows",
    "split": "tells the sides of the split",
    "weight": "holds sampling weights, which often follow from the label",
    "score": "holds the scores of a model that may have seen these labels",
    "prediction": "holds the predictions of a model that may have seen these labels",
}


def check_spec(key: str, spec: ModelSpec, table: Table) -> None:
    """Refuses a model that cannot be trained or read on this table. `key` is like `models.a`."""
    if not spec.trains:
        supplied_columns(key, spec, table)
        return
    if not table.classes and (spec.class_weight or spec.calibration):
        name = "class_weight" if spec.class_weight else "calibration"
        raise ConfigError(f"{key}.{name} is for classification, and this task is regression.")
    class_weights(key, spec, table)
    _check_features(key, spec, table)
    if spec.params or spec.estimator:
        _family(spec).check(key, spec, len(table.classes))
    if spec.estimator and spec.class_weight and not _family(spec).takes_weights(spec):
        raise ConfigError(f"{key}.class_weight: {spec.estimator} takes no weights. Remove it.")
    if spec.threshold is not None and output_of(spec) == "prediction":
        raise ConfigError(f"{key}.threshold: {spec.estimator} gives no score to compare with it.")


def columns_used(spec: ModelSpec, table: Table) -> tuple[Column, ...]:
    """The columns that training reads, by name; none for the dummy and for supplied models."""
    return Inputs.of(spec, table).columns


def output_of(spec: ModelSpec) -> Output:
    """What a trained classifier gives. Decision scores divide the classes at 0, not at 0.5."""
    return _family(spec).output(spec) if spec.estimator and not spec.calibration else "probability"


def is_deterministic(spec: ModelSpec) -> bool:
    """Whether every seed gives the same model, so that refits would show nothing."""
    if spec.train_share < 1 or spec.calibration:
        return False
    return spec.kind in ("dummy", "supplied") or not _family(spec).is_seeded(spec)


def class_weights(key: str, spec: ModelSpec, table: Table) -> Array | None:
    """The listed weight of each class, 1 for the others."""
    if not isinstance(spec.class_weight, dict):
        return None
    weights = np.ones(len(table.classes))
    found = match_labels(spec.class_weight, table.classes)
    unlisted = [
        name.casefold() for at, name in enumerate(table.classes) if at not in found.values()
    ]
    for label, index in found.items():
        if index is not None:
            weights[index] = spec.class_weight[label]
        # A rare class may have no rows today. A misspelt one resembles a class that has.
        elif table.task == "binary" or get_close_matches(label.casefold(), unlisted):
            hint = suggestion(label, table.classes)
            raise ConfigError(f'{key}.class_weight: no row has the label "{label}". {hint}')
    return weights


def _family(spec: ModelSpec) -> "Family":
    from fourfold.models.kinds import FAMILIES  # SciPy's import would slow every supplied run.

    return FAMILIES[spec.kind]


def _check_features(key: str, spec: ModelSpec, table: Table) -> None:
    added = {_column(f"{key}.add", name, table) for name in spec.add}
    dropped = {_column(f"{key}.drop", name, table) for name in spec.drop}
    for column in sorted(added, key=lambda column: column.name):
        _refuse_leak(f"{key}.add", column)
        if column in dropped:
            raise ConfigError(f'{key} both adds and drops "{column.name}". Keep one of the two.')
    for name, sql in spec.derive.items():
        _check_derived(f"{key}.derive.{name}", name, sql, table)
    if spec.kind != "dummy" and not Inputs.of(spec, table):
        raise ConfigError(
            f"{key} has no column to learn from: each is dropped, constant or an identifier."
            f" Name one under {key}.add."
        )


def _check_derived(key: str, name: str, sql: str, table: Table) -> None:
    if any(column.name == name for column in table.columns):
        raise ConfigError(f'{key}: the table already has a column "{name}". Choose another name.')
    for column in columns_in(sql, table, key):
        _refuse_leak(key, column)
    dtype = evaluate(sql, table, key).dtype
    expression, schema = pl.sql_expr(sql).meta, table.frame.collect_schema()
    types = {source: schema[table.column(source).key] for source in expression.root_names()}
    if not expression.is_row_separable(schema=types):
        raise ConfigError(
            f"{key}: {sql} looks at other rows, which would carry test rows into training."
            " Use no aggregate or window."
        )
    if not (dtype.is_numeric() or dtype.is_temporal() or dtype in (pl.String, pl.Boolean)):
        raise ConfigError(f"{key}: {sql} gives {dtype}, not a number, a text or a time.")


def _column(key: str, name: str, table: Table) -> Column:
    try:
        return table.column(name)
    except ConfigError as error:
        raise ConfigError(f"{key}: {error}") from None


def _refuse_leak(key: str, column: Column) -> None:
    if column.role in _LEAKS:
        raise ConfigError(f'{key}: "{column.name}" {_LEAKS[column.role]}. No model may use it.')
