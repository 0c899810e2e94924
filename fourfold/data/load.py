"""From a source to the typed table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from fourfold.config.data import DataConfig
from fourfold.data.cells import Cells, written, written_key
from fourfold.data.claims import claimed_roles, claimed_types
from fourfold.data.column_types import read_columns
from fourfold.data.names import fold, match_name
from fourfold.data.reading import Reading, with_plain_numbers
from fourfold.data.roles import infer_role
from fourfold.data.source import Source
from fourfold.data.sources.columnar import damaged
from fourfold.data.table import Column, Table
from fourfold.data.target import Outcomes, declared_task, find_task
from fourfold.data.wanted import Wanted
from fourfold.faults import DataError
from fourfold.records.table import ColumnType, Role, Task

__all__ = ["Wanted", "load", "load_inputs"]

WORDS: tuple[ColumnType, ...] = ("category", "text")
COMPLETE: tuple[Role, ...] = ("target", "score", "prediction")
"""A row that lacks one of these is incomplete."""
CHECKED: tuple[Role, ...] = ("score", "prediction", "target", "weight", "cost")
"""Here the checks refuse an infinite number. Anywhere else it is a missing value."""


def load(source: Source, wanted: Wanted) -> Table:
    try:
        return _load(source, wanted)
    except (DataError, pl.exceptions.ComputeError, OSError) as error:
        # Half of a file that is being written is a passing fault, not bad data.
        source.verify()
        if isinstance(error, pl.exceptions.ComputeError):
            raise damaged(source.parts[0].name, error) from None
        raise


def load_inputs(source: Source, data: DataConfig, columns: Sequence[Column]) -> Table:
    """New rows, with these columns typed and spelt as given, and the others `ignored`."""
    cells = source.read(data, {fold(column.name) for column in columns})
    found = {match_name(column.name, cells.types): column for column in columns}
    if lacking := [f'"{c.name}"' for c in columns if match_name(c.name, cells.types) is None]:
        raise DataError(f"{cells.title} lacks {', '.join(lacking)}, which the model reads.")
    cells = _prepared(cells.renamed({name: c.name for name, c in found.items() if name}))
    roles: dict[str, Role] = dict.fromkeys(cells.types, "ignored")
    if data.id is not None and (name := match_name(data.id, cells.types)):
        roles[name] = "id"
    given: dict[str, ColumnType] = {name: "category" for name in roles if roles[name] == "id"}
    given |= {column.name: column.type for column in columns}
    readings = read_columns(cells, data, given, lenient=cells.types)
    cells, typed = _typed(cells, readings, roles | {c.name: c.role for c in columns})
    frame = _frame(cells, typed, pl.lit(None, pl.Float64))
    return Table(
        frame, typed, "regression", (), cells.height, 0, cells.parts, source.digest, cells.unit
    )


def _load(source: Source, wanted: Wanted) -> Table:
    data = wanted.data
    cells = _prepared(source.read(data, {fold(data.target)}))
    roles = claimed_roles(cells, wanted)
    task = declared_task(wanted)
    lenient = [name for name, role in roles.items() if role == "ignored"]
    if task in ("binary", "multiclass"):
        lenient += [name for name, role in roles.items() if role in ("target", "prediction")]
    readings = read_columns(cells, data, claimed_types(cells, wanted, task), lenient)
    readings |= _reread(cells, data, readings, [n for n in roles if roles[n] == "time"], "time")
    task, classes, label, respelt = _outcomes(cells, wanted, readings, roles)
    cells, columns = _typed(cells.adding({"label": label}), readings | respelt, roles)
    rows = cells.height
    if data.incomplete == "skip":
        cells = _without_incomplete(cells, columns)
    frame = _frame(cells, columns, pl.col("label"))
    kept = cells.height if data.incomplete == "skip" else rows
    return Table(
        frame, columns, task, classes, kept, rows - kept, cells.parts, source.digest, cells.unit
    )


def _prepared(cells: Cells) -> Cells:
    if not cells.height:
        raise DataError(f"{cells.title} has no rows.\nCheck the job that writes it.")
    return with_plain_numbers(cells)


def _outcomes(
    cells: Cells, wanted: Wanted, readings: Mapping[str, Reading], roles: Mapping[str, Role]
) -> tuple[Task, tuple[str, ...], pl.Expr, dict[str, Reading]]:
    """The task, the classes, the label, and new readings of the target and the predictions."""
    target, *predictions = (
        Outcomes(cells, name, readings[name])
        for wanted_role in ("target", "prediction")
        for name, role in roles.items()
        if role == wanted_role
    )
    task, classes = find_task(wanted, target, predictions)
    if classes:
        indices = {target.name: pl.col("label")} | {p.name: p.indices(classes) for p in predictions}
        names = pl.lit(list(classes), pl.List(pl.String))
        spelt = {name: Reading("category", names.list.get(at)) for name, at in indices.items()}
        return task, classes, target.indices(classes), spelt
    numbers = _reread(cells, wanted.data, readings, [p.name for p in predictions], "number")
    return task, classes, target.reading.value.cast(pl.Float64), numbers


def _reread(
    cells: Cells,
    data: DataConfig,
    readings: Mapping[str, Reading],
    names: Sequence[str],
    kind: ColumnType,
) -> dict[str, Reading]:
    """Those of these columns that were taken for words, in the type that their role needs."""
    words = {name: cells.types[name] for name in names if readings[name].type in WORDS}
    return read_columns(replace(cells, types=words), data, dict.fromkeys(words, kind))


def _typed(
    cells: Cells, readings: Mapping[str, Reading], roles: Mapping[str, Role]
) -> tuple[Cells, tuple[Column, ...]]:
    """The cells with `row` and each column's typed values under its key, and the columns."""
    keys = {name: Column(name, reading.type, "feature").key for name, reading in readings.items()}
    cells = cells.adding({keys[name]: reading.value for name, reading in readings.items()})
    numbers = [n for n, r in readings.items() if r.type == "number" and roles.get(n) not in CHECKED]
    unsure = [name for name in numbers if not readings[name].finite]
    counts = cells.survey(*(pl.col(keys[n]).is_infinite().sum() for n in unsure)) if unsure else ()
    infinite = {name: count for name, count in zip(unsure, counts, strict=True) if count}
    finite = {keys[n]: pl.when(pl.col(keys[n]).is_finite()).then(pl.col(keys[n])) for n in infinite}
    cells = cells.adding(finite)
    columns = []
    for name, reading in readings.items():
        role, note = roles.get(name), None
        if role is None and name in cells.nested:
            role, note = "ignored", "holds lists or bytes"
        elif role is None:
            alone = cells.alone(name, keys[name]).frame
            role, note = infer_role(alone, cells.head.get_column(keys[name]), name, reading)
        if name in infinite and note is None:
            note = f"is infinite in {infinite[name]:,} of its rows, which count as missing"
        same = any(reading.value.meta.eq(e) for e in (written(name), written(name).fill_nan(None)))
        columns.append(Column(name, reading.type, role, note, same and name not in infinite))
    numbered = cells.frame.with_row_index("row", 1).with_columns(pl.col("row").cast(pl.Int64))
    return replace(cells, frame=numbered), tuple(columns)


def _without_incomplete(cells: Cells, columns: Sequence[Column]) -> Cells:
    needed = [column.key for column in columns if column.role in COMPLETE]
    complete = replace(cells, frame=cells.frame.drop_nulls(needed))
    if not complete.height:
        names = " or ".join(f'"{column.name}"' for column in columns if column.role in COMPLETE)
        raise DataError(f"{cells.title} has no rows left: every row lacks {names}.")
    return complete


def _frame(cells: Cells, columns: Sequence[Column], label: pl.Expr) -> pl.LazyFrame:
    as_written = [written_key(column.name) for column in columns if not column.verbatim]
    keys = [column.key for column in columns]
    return cells.frame.select("row", "part", "line", label.alias("label"), *keys, *as_written)
