"""One category for each error, out of the flags that it has."""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fourfold.analysis.flags import FLAGS, OTHER, Cause, Facts, own_flag
from fourfold.analysis.mistakes import outputs
from fourfold.analysis.outcome import outcome
from fourfold.data.table import Positions
from fourfold.metrics.predictions import Array
from fourfold.records.diagnosis import Category
from fourfold.stats.ordering import by_code

_PLAINLY_COMMONER, _COMMONER, _CLEARLY = 2.0, 1.1, 2.33
_MOST_COLUMNS_NAMED = 5


@dataclass(frozen=True)
class Categories:
    facts: Facts
    meanings: dict[str, str]
    masks: dict[str, pl.Series]
    """The rows with each flag that any row has."""
    causes: list[tuple[str, Cause]]
    """Those that can give a row its category, in order, with that category. `other` is last."""
    slices: list[pl.Series]

    @classmethod
    def of(cls, facts: Facts) -> "Categories":
        own = {name: own_flag(name, sql) for name, sql in facts.subject.config.categories.items()}
        flags, wrong = own | FLAGS, pl.Series(facts.subject.mistakes.wrong)
        found = {name: list(flag.causes(facts)) for name, flag in flags.items()}
        masks, causes = {}, []
        for name, some in found.items():
            if not (some := [cause for cause in some if cause.mask.any()]):
                continue
            masks[name] = pl.select(pl.any_horizontal(one.mask for one in some)).to_series()
            among_errors, among_correct = _rates(masks[name], wrong)
            if name in own:
                causes += [(name, cause) for cause in some]
            elif flags[name].categorizes and (among_errors or 0) > (among_correct or 0):
                # Column by column, so that a harmless gap in one cannot hide a telling one.
                causes += [
                    (name, cause)
                    for cause in some
                    if _explains(cause.mask, wrong, cause.must_be_plain)
                ]
        causes.append((OTHER, Cause(wrong, pl.col("outcome"))))
        meanings = {name: flag.meaning for name, flag in flags.items()}
        slices = [cause.mask for cause in found["weak_slice"]]
        return cls(facts, meanings | {OTHER: "No flag explains the error."}, masks, causes, slices)

    def rows(self, places: Positions) -> pl.DataFrame:
        """Our columns for these places. A correct row has no category and no reason."""
        subject, index = self.facts.subject, pl.Series(places).cast(pl.UInt32)
        shown, cause = outputs(subject.predictions.take(places)), self._first_cause(index)
        rules = pl.Series([*(one.rule for one in self.facts.weak_slices), None], dtype=pl.String)
        weak_slice = _first([mask.gather(index) for mask in self.slices], len(index))
        outcomes = shown.lazy().select(outcome=outcome(subject)).collect()
        own = {
            "category": pl.Series([*(name for name, _ in self.causes), None]).gather(cause),
            "flags": self._flags(index),
            "reason": self._reasons(places, cause, outcomes),
            "weak_slice": rules.gather(weak_slice),
        }
        first = ("label", "score", "prediction")
        row = subject.table.series("row", subject.rows[places])
        return shown.with_columns(row, **own).select(
            "row", *first, *own, *shown.drop(first).columns
        )

    def _first_cause(self, index: pl.Series) -> Array:
        masks = [cause.mask.gather(index) for _, cause in self.causes]
        return _first([mask & masks[-1] for mask in masks], len(index))

    def _flags(self, index: pl.Series) -> pl.Series:
        """Rows share a few sets of flags, and each set is spelt out once."""
        if not self.masks:
            return pl.repeat(None, len(index), dtype=pl.String, eager=True)
        has = pl.DataFrame({str(i): m.gather(index) for i, m in enumerate(self.masks.values())})
        sets = has.unique()
        names = [
            ";".join(name for name, on in zip(self.masks, row, strict=True) if on) or None
            for row in sets.iter_rows()
        ]
        spelt = sets.with_columns(flags=pl.Series(names, dtype=pl.String))
        return has.join(spelt, on=has.columns, how="left", maintain_order="left")["flags"]

    def _reasons(self, places: Positions, cause: Array, outcomes: pl.DataFrame) -> pl.Series:
        order, by_cause = by_code(cause, len(self.causes) + 1)
        *explained, correct = (order[at] for at in by_cause.slices)
        reasons = []
        for (_, one), some in zip(self.causes, explained, strict=True):
            if len(some):
                detail = one.detail(places[some]) if one.detail else None
                known = outcomes[some].with_columns(detail=detail)
                reasons.append(known.with_columns(reason=one.reason)["reason"])
        reasons.append(pl.Series(dtype=pl.String).clear(len(correct)))
        back = np.empty_like(order)
        back[order] = np.arange(len(order))
        return pl.concat(reasons).gather(back)

    def summary(self) -> tuple[Category, ...]:
        mistakes, weight = self.facts.subject.mistakes, self.facts.subject.predictions.weight
        wrong = self.causes[-1][1].mask
        index = wrong.arg_true()
        places, cause = index.to_numpy(), self._first_cause(index)
        size = len(self.causes)
        tables = {
            table: np.bincount(cause[mask[places]], minlength=size)
            for table, mask in mistakes.tables.items()
        }
        counts, costs = np.bincount(cause, minlength=size), None
        if mistakes.cost is not None:
            scale = 1 if weight is None else weight[places]
            costs = np.bincount(cause, mistakes.cost[places] * scale, size)
        details = []
        for name in [*self.masks, OTHER]:
            mine = [i for i, (category, _) in enumerate(self.causes) if category == name]
            count = int(counts[mine].sum())
            columns: Counter[str] = Counter()
            for i in mine:
                columns.update(dict.fromkeys(self.causes[i][1].columns, int(counts[i])))
            category = Category(
                name=name,
                meaning=self.meanings[name],
                count=count,
                share=count / max(len(places), 1),
                by_table={table: int(n[mine].sum()) for table, n in tables.items()},
                cost=None if costs is None else float(costs[mine].sum()),
                flagged=count,
                columns=tuple(c for c, _ in (+columns).most_common(_MOST_COLUMNS_NAMED)),
            )
            details.append(category if name == OTHER else self._with_rates(category, wrong))
        return tuple(details)

    def _with_rates(self, category: Category, wrong: pl.Series) -> Category:
        mask, flag = self.masks[category.name], FLAGS.get(category.name)
        among_errors, among_correct = _rates(mask, wrong)
        return replace(
            category,
            flagged=int((mask & wrong).sum()),
            rate_among_errors=among_errors,
            rate_among_correct=None if flag and flag.of_errors else among_correct,
            explains=_explains(mask, wrong) or (flag is not None and category.count > 0),
        )


def _first(masks: list[pl.Series], rows: int) -> Array:
    """For each row, the index of the first mask that has it, or else the number of masks."""
    first = np.full(rows, len(masks), dtype=np.min_scalar_type(len(masks)))
    for place, mask in reversed(list(enumerate(masks))):
        first[mask.arg_true().to_numpy()] = place
    return first


def _rates(mask: pl.Series, wrong: pl.Series) -> tuple[float | None, float | None]:
    """A flag's rate among errors, and among correct rows."""
    errors, both = int(wrong.sum()), int((mask & wrong).sum())
    correct, alone = len(wrong) - errors, int(mask.sum()) - both
    return (both / errors if errors else None), (alone / correct if correct else None)


def _explains(mask: pl.Series, wrong: pl.Series, must_be_plain: bool = False) -> bool:
    """Whether a flag is twice as common among errors, or commoner by more than chance."""
    among_errors, among_correct = _rates(mask, wrong)
    if not among_errors or not among_correct:
        return bool(among_errors)
    if (plain := among_errors >= _PLAINLY_COMMONER * among_correct) or must_be_plain:
        return plain
    errors, rate = int(wrong.sum()), int(mask.sum()) / len(mask)
    error = math.sqrt(rate * (1 - rate) * (1 / errors + 1 / (len(mask) - errors)))
    excess = among_errors - among_correct
    return among_errors >= _COMMONER * among_correct and excess >= _CLEARLY * error
