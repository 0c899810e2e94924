"""The task and the classes, from the target, the config and any supplied predictions."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add

import polars as pl

from fourfold.data.cells import Cells, quoted
from fourfold.data.labels import (
    TRUTH,
    are_opposites,
    distinct_labels,
    label_key,
    label_rank,
    match_label,
    match_labels,
    opposite,
)
from fourfold.data.limits import MAX_CLASSES
from fourfold.data.reading import Reading
from fourfold.data.wanted import Wanted
from fourfold.faults import ConfigError, DataError
from fourfold.phrases import enumerated
from fourfold.records.table import Task

MAX_GRADES = 10
"""Up to this many whole numbers are classes, and more are a quantity."""
CLASS_NAME = re.compile(r"(?i)(^|[\W_])(label|class|category|intent|cluster|topic)(_?id)?$")
MAX_SPELLINGS = 5 * MAX_CLASSES
SLIPS = 0.01
LISTED = 8


@dataclass(frozen=True)
class Outcomes:
    """The target, or a column of predictions."""

    cells: Cells
    name: str
    reading: Reading

    @cached_property
    def values(self) -> pl.DataFrame | None:
        """Each `value` and its `rows`. None if they are too many for classes."""
        column = self.cells.frame.select(value=self.reading.value).drop_nulls()
        if column.select(pl.col("value").approx_n_unique()).collect().item() > MAX_SPELLINGS:
            return None
        return column.group_by("value").len("rows").collect()

    @cached_property
    def spellings(self) -> dict[str, int]:
        if self.values is None:
            raise too_many(self.cells, self.name)
        texts = self.values["value"].cast(pl.String)
        return dict(zip(texts, self.values["rows"], strict=True))

    @property
    def is_quantity(self) -> bool:
        """Whether these are numbers that cannot be taken for classes."""
        if self.reading.type != "number":
            return False
        return self.values is None or (self.values["value"] % 1 != 0).any()

    def indices(self, classes: Sequence[str]) -> pl.Expr:
        """Each row's class, a bit at a time: Polars searches a set faster than it maps values."""
        advice = f"The classes are {listed(classes)}. Spell each in one way."
        self.refuse_others(classes, ", which is spelt as no class is", advice)
        found = [at or 0 for at in match_labels(self.spellings, classes).values()]
        bits = (1 << place for place in range(max(1, (len(classes) - 1).bit_length())))
        return reduce(
            add, (self.among(at & b > 0 for at in found).cast(pl.Int32) * b for b in bits)
        )

    def among(self, chosen: Iterable[bool]) -> pl.Expr:
        """Whether a row has one of the chosen spellings; null if it has none."""
        values = pl.Series() if self.values is None else self.values["value"]
        return self.reading.value.is_in(
            values.filter(pl.Series(list(chosen), dtype=pl.Boolean)).implode()
        )

    def refuse_others(self, classes: Sequence[str], problem: str, advice: str) -> None:
        found = match_labels(self.spellings, classes).values()
        if None in found:
            self.cells.refuse(self.name, self.among(at is None for at in found), problem, advice)


def declared_task(wanted: Wanted) -> Task | None:
    """The task that the config states or implies."""
    scores = [claim for claim in wanted.claims if claim.role == "score"]
    if wanted.task == "regression" and scores:
        raise ConfigError(
            f'A regression model has no score. Give "{scores[0].name}" as its prediction.'
        )
    if wanted.task in ("regression", "multiclass") and wanted.data.positive is not None:
        raise ConfigError(f"data.positive is for a binary task, and task is {wanted.task}.")
    one_score = any(not claim.label for claim in scores)
    return wanted.task or ("binary" if one_score or wanted.data.positive is not None else None)


def find_task(
    wanted: Wanted, target: Outcomes, predictions: Sequence[Outcomes]
) -> tuple[Task, tuple[str, ...]]:
    """The task, and its classes."""
    task = declared_task(wanted)
    scored = [claim.label for claim in wanted.claims if claim.label]
    if task == "regression" or (not task and not scored and _is_regression(target, predictions)):
        return "regression", ()
    if target.reading.type == "time":
        raise ConfigError(f'data.target: "{target.name}" holds times, not labels or numbers.')
    labels = distinct_labels(target.spellings)
    if len(labels) > MAX_CLASSES:
        raise too_many(target.cells, target.name)
    classes = _with_predicted(labels, scored, predictions)
    if task is None:
        yes_or_no = not scored and _is_yes_or_no(target.spellings)
        task = "binary" if len(classes) <= 2 or yes_or_no else "multiclass"
        if not (scored or predictions):
            _refuse_unrepeated(target, len(labels))
    if task == "multiclass":
        # In one order, whichever of them have rows today.
        return task, tuple(sorted(classes, key=label_rank))
    pair = _pair(target, labels if len(labels) > 1 else classes[:2], wanted.data.positive)
    for prediction in predictions:
        advice = (
            "Predictions are spelt as labels are. Give probabilities as the model's score. "
            "For more classes, set task: multiclass."
        )
        prediction.refuse_others(pair, f", which is not {listed(pair, 'or')}", advice)
    return task, pair


def listed(labels: Sequence[str], joint: str = "and") -> str:
    return enumerated(map(quoted, labels), LISTED, joint)


def too_many(cells: Cells, name: str) -> DataError:
    return DataError(
        f'{cells.title}: column "{name}" has more labels than the limit of {MAX_CLASSES:,} '
        "classes.\nCheck that it is the right column. For a quantity, set task: regression; "
        "give probabilities as the model's score."
    )


def _refuse_unrepeated(target: Outcomes, labels: int) -> None:
    """Such a column is an identifier, or a quantity with its unit, such as 12.5 kg."""
    rows = sum(target.spellings.values())
    if labels > 2 * MAX_GRADES and rows < 2 * labels:
        raise DataError(
            f'{target.cells.title}: column "{target.name}" has {labels:,} labels in {rows:,} rows, '
            "too few rows for so many classes.\nCheck that it is the right column. For a quantity, "
            "set task: regression; for classes, task: multiclass."
        )


def _is_regression(target: Outcomes, predictions: Sequence[Outcomes]) -> bool:
    if target.reading.type != "number":
        return False
    if target.values is None:
        return True
    different, rows = target.values.height, target.values["rows"].sum()
    if different <= 2 and not target.is_quantity:
        return False
    if any(outcomes.is_quantity for outcomes in (target, *predictions)):
        return True
    most = MAX_CLASSES if CLASS_NAME.search(target.name) else MAX_GRADES
    return different > most or rows < 2 * different


def _is_yes_or_no(spellings: Mapping[str, int]) -> bool:
    """Whether the labels are yes and no, with at most some slips that a third class would hide."""
    rows = Counter[str]()
    for text, count in spellings.items():
        rows[label_key(text)] += count
    sides = [key for key in rows if key in TRUTH]
    slips = sum(count for key, count in rows.items() if key not in TRUTH)
    numbered = any(key.isdigit() for key in rows.keys() - sides)
    return are_opposites(sides) and not numbered and slips <= SLIPS * rows.total()


def _with_predicted(
    labels: Sequence[str], scored: Sequence[str], predictions: Sequence[Outcomes]
) -> list[str]:
    """The labels, then any that a model gives although no row has them."""
    others = Counter(dict.fromkeys(scored, 1))
    for prediction in predictions:
        others.update(prediction.spellings)
        if len(labels) > 2 and set(match_labels(prediction.spellings, labels).values()) == {None}:
            advice = f"Predictions are spelt as the labels are: {listed(labels)}."
            prediction.refuse_others(labels, ", which is no label", advice)
    # Beside -1 and 1, a 0 would mean -1, but not if -1 has a score of its own.
    named = {label_key(label) for label in scored}
    unknown = {
        text: others[text]
        for text, at in match_labels(others, labels).items()
        if at is None or len(named & {label_key(text), label_key(labels[at])}) == 2
    }
    return [*labels, *distinct_labels(unknown)]


def _pair(target: Outcomes, labels: Sequence[str], positive: str | None) -> tuple[str, str]:
    """The negative label, then the positive."""
    if len(labels) > 2:
        _refuse_third(target, labels, target.spellings)
    pair = list(labels) or [positive or "1"]
    if len(pair) == 1:
        given = positive if positive is not None and match_label(positive, pair) is None else None
        other = given or opposite(pair[0]) or (positive and f"not {pair[0]}")
        if not other:
            raise DataError(
                f'{target.cells.title}: every row of "{target.name}" is {quoted(pair[0])}.\n'
                "Check data.target. If the other label is only absent today, set data.positive."
            )
        pair.append(other)
    has = f'column "{target.name}" has the labels {listed(pair)}'
    if positive is None:
        keys = [label_key(label) for label in pair]
        if not are_opposites(keys):
            raise ConfigError(
                f"Say which label is positive: {has}.\nSet data.positive (--positive)."
            )
        positive = pair[TRUTH[keys[1]]]
    if (at := match_label(positive, pair)) is None:
        raise ConfigError(f'data.positive is "{positive}", but {has}.')
    return pair[1 - at], pair[at]


def _refuse_third(target: Outcomes, labels: Sequence[str], spellings: Mapping[str, int]) -> None:
    rows = Counter[int | None]()
    for text, at in match_labels(spellings, labels).items():
        rows[at] += spellings[text]
    commonest = [labels[at] for at in sorted(range(len(labels)), key=lambda at: -rows[at])[:2]]
    target.refuse_others(
        commonest,
        f", a third label beside {listed(commonest)}",
        "data.positive and a single score column are for two labels. Mend the label, or list it "
        "in data.missing. For more classes, set task: multiclass and give a score for each. "
        "For a quantity, give the model's output as its prediction (--prediction).",
    )
