"""Which rows of two runs are the same rows, and which ones a stored model has never seen."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fourfold.gates.keys import Naming
from fourfold.metrics.predictions import Array
from fourfold.stats.cached import cached

NEEDS_ID = "Name a column in data.id, so that rows are known again when the data changes."


@dataclass(frozen=True)
class Keyed:
    """One run's rows.parquet, with what is needed to read it."""

    keys: pl.DataFrame
    naming: Naming
    digest: str

    @cached
    def judged(self) -> pl.DataFrame:
        return self.keys.filter("judged")

    def marked(self, rows: pl.Series) -> pl.Series:
        """True at these values of `row`. Looking a row up here is far quicker than `is_in`."""
        mask = np.zeros(self.naming.rows + 1, dtype=bool)
        mask[rows.to_numpy()] = True
        return pl.Series(mask)


def same_rows(
    before: Keyed, after: Keyed, labels: tuple[Array, Array] | None
) -> tuple[Array, Array]:
    """For each row that both runs judged, its place in `before.judged` and in `after.judged`.

    Rows that share a key cannot be told apart and are left out, unless `labels` are given: to a
    trained model, rows with the same inputs and label are as good as each other.
    """
    if (link := _link(before, after)) is None:
        return np.empty(0, dtype=np.int64), np.empty(0, dtype=np.int64)
    old, new = before.judged[link], after.judged[link]
    there = _places_in(old, new)
    if labels is not None and not after.naming.by_id:
        rest = np.setdiff1d(np.arange(len(old)), there[there >= 0], assume_unique=True)
        copies = _in_turn(old, labels[0], rest).join(
            _in_turn(new, labels[1], np.flatnonzero(there < 0)), on=["key", "label", "turn"]
        )
        there[copies["place_right"].to_numpy()] = copies["place"].to_numpy()
    if link == "key":
        there[_renamed(before, after).to_numpy()] = -1
    here = np.flatnonzero(there >= 0)
    return there[here], here


def _places_in(old: pl.Series, new: pl.Series) -> Array:
    """For each of `new`, its place in `old`, or -1 unless it occurs just once in each."""
    (old_keys, old_places), (new_keys, new_places) = _singles(old), _singles(new)
    places = np.full(len(new), -1)
    if len(old_keys):
        # Searching for keys in their order is several times faster than a join.
        nearest = old_keys[:-1].searchsorted(new_keys)
        places[new_places] = np.where(old_keys[nearest] == new_keys, old_places[nearest], -1)
    return places


def _singles(keys: pl.Series) -> tuple[Array, Array]:
    """The keys that occur once, in ascending order, and their places."""
    values = keys.to_numpy()
    places = np.arange(len(keys)) if keys.is_sorted() else values.argsort()
    ordered = values[places]
    differs = np.ones(len(keys) + 1, dtype=bool)
    differs[1:-1] = ordered[1:] != ordered[:-1]
    single = differs[1:] & differs[:-1]
    return ordered[single], places[single]


def _in_turn(keys: pl.Series, label: Array, places: Array) -> pl.DataFrame:
    """These rows, numbered among those with their key and label."""
    rows = pl.DataFrame({"place": places, "key": keys[places], "label": label[places]})
    numbers = pl.col("label").cast(pl.Float64)
    return rows.with_columns(numbers, turn=pl.int_range(pl.len()).over("key", "label"))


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


def _is_same_data(before: Keyed, after: Keyed) -> bool:
    """One file can hold several tables, as a workbook does, so the keys must agree too."""
    if before.digest != after.digest:
        return False
    if not before.naming.columns or before.naming.columns != after.naming.columns:
        return before.naming.rows == after.naming.rows
    there = _places_in(before.keys["row"], after.keys["row"])
    return before.keys["key"].gather(there[there >= 0]).equals(after.keys["key"].filter(there >= 0))


def _link(before: Keyed, after: Keyed, by_key_first: bool = False) -> str | None:
    """The column that names a row in both runs. A row's number does only in the very same data."""
    by_row = "row" if _is_same_data(before, after) else None
    by_key = (
        "key" if before.naming.columns and before.naming.columns == after.naming.columns else None
    )
    return (by_key or by_row) if by_key_first else (by_row or by_key)
