"""The rows that a change fixed and those that it newly broke."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from fourfold.analysis.diagnose import explain_rows
from fourfold.analysis.mistakes import is_wrong, outputs
from fourfold.config.errors import ErrorsConfig
from fourfold.data.export import append_csv, with_inputs
from fourfold.data.sides import Split
from fourfold.data.table import Positions, Table
from fourfold.experiments.factors import Plan
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.scored import Scored
from fourfold.records.diagnosis import Diagnosis
from fourfold.records.experiments import ChangedRows, RowSet

_CELLS_AT_ONCE = 5_000_000


@dataclass(frozen=True)
class Setting:
    """What both sides share. `diagnosis` is that of the unchanged model."""

    table: Table
    split: Split
    errors: ErrorsConfig
    diagnosis: Diagnosis


def export_changed_rows(
    name: str, plan: Plan, before: Scored, after: Scored, setting: Setting, folder: Path
) -> ChangedRows:
    """Writes experiments/NAME/fixed.csv and broken.csv under `folder`."""
    table, summary = setting.table, setting.diagnosis.errors
    on_test = summary.split == "test"
    rows = before.judged_rows if on_test else before.tuning_rows
    old, new = (side.judged if on_test else side.tuning for side in (before, after))
    # In regression both sides answer to one tolerance, or each would have its own worst tenth.
    errors = setting.errors.model_copy(update={"tolerance": summary.tolerance})
    was_wrong, now_wrong = is_wrong(old, errors.tolerance), is_wrong(new, errors.tolerance)

    def export(kind: Literal["fixed", "broken"], places: Positions) -> RowSet:
        wrong, spec = (before, plan.base) if kind == "fixed" else (after, plan.spec)
        file, picked = f"experiments/{name}/{kind}.csv", rows[places]
        why = explain_rows(
            plan.model,
            {plan.model: wrong},
            {plan.model: spec},
            table,
            setting.split,
            errors,
            setting.diagnosis.weak_slices,
            picked,
        )
        own = _side_by_side(table.series("row", picked), old.take(places), new.take(places))
        _write(own.hstack(why), table, picked, folder / file)
        categories, slices = _tally(why["category"]), _tally(why["weak_slice"])
        return RowSet(count=len(places), file=file, categories=categories, slices=slices)

    return ChangedRows(
        split=summary.split,
        rows=len(rows),
        fixed=export("fixed", np.flatnonzero(was_wrong & ~now_wrong)),
        broken=export("broken", np.flatnonzero(~was_wrong & now_wrong)),
    )


def _side_by_side(row: pl.Series, old: Predictions, new: Predictions) -> pl.DataFrame:
    baseline = outputs(old).select(pl.col("score", "prediction").name.prefix("baseline_"))
    return pl.DataFrame([row, *outputs(new).select("label", "score", "prediction"), *baseline])


def _write(own: pl.DataFrame, table: Table, rows: Positions, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    size = max(1, _CELLS_AT_ONCE // len(table.columns))
    with path.open("wb") as file:
        for start in range(0, max(len(rows), 1), size):
            append_csv(with_inputs(own.slice(start, size), table, rows[start : start + size]), file)


def _tally(values: pl.Series) -> dict[str, int]:
    counted = values.drop_nulls().cast(pl.String).rename("value").value_counts().sort("value")
    return dict(Counter(dict(counted.iter_rows())).most_common())
