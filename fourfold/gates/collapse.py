"""The check `feature-collapsed`: a feature that the reference relied on has gone flat."""

import polars as pl

from fourfold.checks.codes import allowed, merged, named, passed, skipped, warned
from fourfold.config.root import Config
from fourfold.data.cells import HEAD_ROWS
from fourfold.data.table import Column, Table
from fourfold.gates.change import loss
from fourfold.gates.distribution import Distribution
from fourfold.gates.stored import Stored
from fourfold.metrics.registry import METRICS
from fourfold.records.checks import Check
from fourfold.records.result import Result

CODE = "feature-collapsed"
RELIED_SHARE = 0.01
"""A model relies on a feature if shuffling it adds this share to the model's loss."""


def collapsed_features(config: Config, table: Table, reference: Stored | None) -> Check:
    if reference is None or reference.profile is None:
        return skipped(CODE, "There is no reference run to compare with.")
    result, before = reference.result, reference.profile.columns
    assert result.data
    if result.data.target != table.having("target")[0].name:
        return skipped(CODE, "The reference run had another target.")
    here = {column.name: column for column in table.columns}
    features = [
        name
        for name, column in result.data.columns.items()
        if column.role == "feature" and name in before and not _dropped(name, config)
    ]
    states = _states(table, [here[name] for name in features if name in here], before)
    trains = any(spec.trains for spec in config.models.values())
    relied = relied_on(result) if trains else {}
    checks = [passed(CODE, "Every feature of the reference run still varies.")]
    for name in sorted(states, key=lambda name: -relied.get(name, 0.0)):
        fact = f'{table.parts[0]}: column "{name}" is now {states[name]}'
        if name in relied:
            message = (
                f"{fact}, and the reference run {result.run_id} relied on it.\n"
                f"Mend the job that fills it. If that is meant, add it to data.drop, "
                f"or list {CODE} in checks.allow."
            )
            checks.append(Check(code=CODE, outcome="fail", columns=(name,), message=message))
        else:
            checks.append(warned(CODE, f"{fact}, and varied in the reference run.", [name]))
    if gone := [name for name in features if name not in here]:
        message = f"{table.parts[0]} lacks {named(gone)}, which the reference run had."
        checks.append(warned(CODE, message, gone))
    return allowed(merged(checks), config.checks)


def relied_on(result: Result) -> dict[str, float]:
    """The importance of each feature that the best model needs; if it is supplied, any model."""
    assert result.best and result.metric and result.data
    trained = {n: m for n, m in result.models.items() if m.kind not in ("dummy", "supplied")}
    found: dict[str, float] = {}
    for model in [trained[result.best]] if result.best in trained else trained.values():
        value = model.metrics[result.metric].value or 0.0
        least = RELIED_SHARE * (
            loss(METRICS[result.metric], value) if result.metric in METRICS else abs(value)
        )
        # Where importance was not measured, no feature can be ruled out.
        importance = model.importance or dict.fromkeys(result.data.columns, float("inf"))
        found |= {name: size for name, size in importance.items() if size > least}
    return found


def _dropped(name: str, config: Config) -> bool:
    trained = [spec for spec in config.models.values() if spec.trains and spec.kind != "dummy"]
    if name in config.data.drop:
        return not any(name in spec.add for spec in trained)
    return bool(trained) and all(name in spec.drop for spec in trained)


def _states(table: Table, columns: list[Column], before: dict[str, Distribution]) -> dict[str, str]:
    """`empty` or `constant`, for each of these columns that has become so."""
    head, states = table.frame.select(c.key for c in columns).head(HEAD_ROWS).collect(), {}
    for column, first in zip(columns, head, strict=True):
        if first.min() != first.max():
            continue
        # A scan each, since one scan of them all would hold the whole table in memory.
        values = pl.col(column.key)
        found = table.frame.select(filled=values.count(), flat=values.min() == values.max())
        filled, flat = found.collect().row(0)
        # One value beside missing ones is a flag, if that is what the column always was.
        if flat and (filled == table.rows or before[column.name].varies):
            states[column.name] = "constant"
        elif not filled:
            states[column.name] = "empty"
    return states
