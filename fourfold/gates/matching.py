"""Which rows of two runs are the same rows, and which ones a stored model has never seen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from fourfold.gates.keys import Naming
from fourfold.metrics.predictions import Array

NEEDS_ID = "Name a column in data.id, so that rows are known again when the data changes."


@dataclass(frozen=True)
class Keyed:
    """One run's rows.parquet, with what is needed to read it."""

    keys: pl.DataFrame
    naming: Naming
    digest: str

    @cached_property
    def judged(self) -> pl.DataFrame:
        return self.keys.filter("judged")


def same_rows(
    before: Keyed, after: Keyed, labels: tuple[Array, Array] | None
) -> tuple[Array, Array]:
    """For each row that both runs judged, its place in `before.judged` and in `after.judged`.

    Rows that share a key cannot be told apart and are left out, unless `labels` are given: to a
    trained model, rows with the same inputs and label are as good as each other.
    """
    if (link := _link(before, after)) is None:
        return np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64)
    sides = [run.judged.select(link).with_row_index("place") for run in (before, after)]
    ordered = (side[link].sort() for side in sides)
    repeated = pl.concat(keys.filter(keys == keys.shift()) for keys in ordered)
    is_copy = pl.col(link).is_in(repeated.unique().implode())
    pairs = sides[0].filter(~is_copy).join(sides[1].filter(~is_copy), on=link)
    if labels is not None and len(repeated) and not after.naming.by_id:
        turn = pl.int_range(pl.len()).over(link, "label")
        first, second = (
            side.with_columns(label=label.astype(np.float64))
            .filter(is_copy)
            .with_columns(turn=turn)
            for side, label in zip(sides, labels, strict=True)
        )
        pairs = pairs.vstack(first.join(second, on=[link, "label", "turn"]).select(pairs.columns))
    if link == "key":
        pairs = pairs.filter(~_renamed(before, after).gather(pairs["place_right"]))
    pairs = pairs.sort("place_right")
    return pairs["place"].to_numpy(), pairs["place_right"].to_numpy()


def unseen_rows(before: Keyed, after: Keyed, times: pl.Series | None) -> Array:
    """The places in `after.judged` of rows that surely neither trained nor tuned `before`'s models.

    `times` are those of `after.judged`.
    """
    if (link := _link(before, after, by_key_first=True)) is None:
        return np.empty(0, dtype=np.int64)
    fitted, rows = before.keys.filter("fitted"), after.judged
    seen = rows[link].is_in(fitted[link].implode())
    shared = set(fitted.columns) & set(rows.columns)
    if "group" in shared:
        seen |= rows["group"].is_in(fitted["group"].implode())
    if "content" in shared:
        seen |= _by_content(before, after)["fitted"].fill_null(False)
    lasting = before.naming.by_id or "group" in shared
    if not lasting and not fitted[link].is_in(after.keys[link].implode()).all():
        # Some training rows are gone, so a row that looks new may be one of them, edited.
        safe = rows[link].is_in(before.judged[link].implode())
        if times is not None and before.naming.fitted_until is not None:
            safe |= (times > before.naming.fitted_until).fill_null(False)
        seen |= ~safe
    return (~seen).arg_true().to_numpy()


def _by_content(before: Keyed, after: Keyed) -> pl.DataFrame:
    """For each of `after.judged`, the one row of `before` with its inputs, or nulls.

    Ids are sometimes dealt out anew. Inputs that occur only once still give the row away.
    """
    telling = before.keys.filter(pl.col("content").is_unique())
    rows = after.judged.select("content")
    return rows.join(telling, on="content", how="left", maintain_order="left")


def _renamed(before: Keyed, after: Keyed) -> pl.Series:
    if "content" not in set(before.keys.columns) & set(after.keys.columns):
        return pl.repeat(False, after.judged.height, eager=True)
    return (_by_content(before, after)["key"] != after.judged["key"]).fill_null(False)


def is_same_data(before: Keyed, after: Keyed) -> bool:
    """One file can hold several tables, as a workbook does, so the keys must agree too."""
    if before.digest != after.digest:
        return False
    if not before.naming.columns or before.naming.columns != after.naming.columns:
        return before.naming.rows == after.naming.rows
    both = before.keys.select("row", "key").join(after.keys.select("row", "key"), on="row")
    return both["key"].equals(both["key_right"])


def _link(before: Keyed, after: Keyed, by_key_first: bool = False) -> str | None:
    """The column that names a row in both runs. A row's number does only in the very same data."""
    by_row = "row" if is_same_data(before, after) else None
    by_key = (
        "key" if before.naming.columns and before.naming.columns == after.naming.columns else None
    )
    return (by_key or by_row) if by_key_first else (by_row or by_key)
