"""One category for each error, out of the flags that it has."""

import math
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fourfold.analysis.flags import FLAGS, OTHER, Cause, Facts, own_flag
from fourfold.analysis.mistakes import outputs
from fourfold.analysis.subject import Subject
from fourfold.data.table import Positions
from fourfold.metrics.sweep import flags as flagged
from fourfold.records.diagnosis import Category

_PLAINLY_COMMONER, _COMMONER, _CLEARLY = 2.0, 1.1, 2.33
_MOST_COLUMNS_NAMED = 5
_SCORE_DIGITS = 3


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
        subject = self.facts.subject
        index, positions = pl.Series(places).cast(pl.UInt32), subject.rows[places]
        quoted = {cause.quotes.written_key for _, cause in self.causes if cause.quotes}
        cells = subject.table.read(["row", *sorted(quoted)], positions)
        predictions = subject.predictions.take(places)
        shown = outputs(predictions)
        cause = self._first_cause(index)
        known = shown.hstack(cells).with_columns(
            cause=cause, truth=predictions.label, content=subject.content[positions]
        )
        rules = pl.Series([one.rule for one in self.facts.weak_slices], dtype=pl.String)
        return shown.select(
            cells["row"],
            "label",
            "score",
            "prediction",
            pl.Series("category", [name for name, _ in self.causes]).gather(cause),
            self._flags(index).alias("flags"),
            self._reasons(known).alias("reason"),
            rules.gather(_first([mask.gather(index) for mask in self.slices], len(index))).alias(
                "weak_slice"
            ),
            pl.exclude("label", "score", "prediction"),
        )

    def _first_cause(self, index: pl.Series) -> pl.Series:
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

    def _reasons(self, known: pl.DataFrame) -> pl.Series:
        known = known.with_row_index().with_columns(outcome=_outcome(self.facts.subject))
        parts = [pl.DataFrame(schema={"index": pl.UInt32, "reason": pl.String})]
        for (cause,), rows in known.partition_by("cause", as_dict=True).items():
            reason = pl.lit(None, pl.String) if cause is None else self.causes[cause][1].reason
            parts.append(rows.select("index", reason=reason))
        reasons = pl.concat(parts)
        return reasons["reason"].gather(reasons["index"].arg_sort())

    def summary(self) -> tuple[Category, ...]:
        mistakes, weight = self.facts.subject.mistakes, self.facts.subject.predictions.weight
        wrong = self.causes[-1][1].mask
        index = wrong.arg_true()
        places, cause = index.to_numpy(), self._first_cause(index).to_numpy()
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


def _first(masks: list[pl.Series], rows: int) -> pl.Series:
    """For each row, the index of the first mask that has it, or null."""
    first = np.full(rows, -1, dtype=np.int32)
    for place, mask in reversed(list(enumerate(masks))):
        np.putmask(first, mask.to_numpy(), place)
    return pl.select(pl.when(pl.Series(first >= 0)).then(pl.Series(first))).to_series()


def _rates(mask: pl.Series, wrong: pl.Series) -> tuple[float | None, float | None]:
    """A flag's rate among errors, and among correct rows."""
    errors, both = int(wrong.sum()), int((mask & wrong).sum())
    correct = len(wrong) - errors
    return both / errors if errors else None, (
        int(mask.sum()) - both
    ) / correct if correct else None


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


def _outcome(subject: Subject) -> pl.Expr:
    """What the model said of a row, in words."""

    def short(name: str) -> pl.Expr:
        rounded = pl.col(name).cast(pl.Float64).round_sig_figs(_SCORE_DIGITS)
        return rounded.cast(pl.String).str.strip_suffix(".0")

    predictions, mistakes = subject.predictions, subject.mistakes
    if mistakes.tolerance is not None:
        side = pl.when(pl.col("miss") > 0).then(pl.lit("high")).otherwise(pl.lit("low"))
        size = short("miss").str.strip_prefix("-")
        tolerance = f"{float(f'{mistakes.tolerance:.{_SCORE_DIGITS}g}'):.15g}"
        return pl.format(f"predicted {{}} too {{}}, where {tolerance} is tolerated", size, side)
    if predictions.score is None:
        return pl.format('predicted "{}" for "{}"', "prediction", "label")
    if predictions.score.ndim > 1:
        scores = ("prediction", short("score"), "label", short("label_score"))
        return pl.format('"{}" scored {} and the label "{}" {}', *scores)
    if (threshold := mistakes.threshold) is None:
        return pl.format("scored {}", short("score"))
    if (flagged(predictions.score, threshold) != predictions.prediction).any():
        return pl.format(
            "scored {} against the threshold that the other folds chose", short("score")
        )
    # Rounded, a score just under the threshold would seem to reach it.
    line = f"{threshold:.{_SCORE_DIGITS}g}"
    is_near = short("score") == line
    score = pl.when(is_near).then(pl.col("score").cast(pl.String)).otherwise(short("score"))
    against = pl.when(is_near).then(pl.lit(f"{threshold:.15g}")).otherwise(pl.lit(line))
    return pl.format("scored {} against a threshold of {}", score, against)
