"""How far the features, the scores and the labels have moved from the reference."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import polars as pl

from fourfold.checks.codes import passed, skipped, warned
from fourfold.gates.distribution import MEASURED, Distribution, Values, in_bins
from fourfold.gates.profile import Profile, outputs, values_of
from fourfold.gates.today import Today
from fourfold.metrics.predictions import Predictions
from fourfold.phrases import counted
from fourfold.records.checks import Check
from fourfold.records.gates import Drift
from fourfold.records.performance import SIGNIFICANCE
from fourfold.stats.multiplicity import holm
from fourfold.stats.shift import Shift, shift

Kind = Literal["feature", "score", "label"]
LARGE: dict[Kind, float] = {"feature": 0.1, "score": 0.1, "label": 0.05}
"""0.1 is a normal distribution moved by 0.28 standard deviations; 0.05 a rate from 24% to 30%."""
MOST_NAMED = 3
_LONGEST_VALUE = 40


@dataclass(frozen=True)
class _Move:
    name: str
    kind: Kind
    shift: Shift
    detail: str


def measure_drift(
    before: Profile, today: Today, scores: Predictions | None, same_target: bool
) -> tuple[Drift, ...]:
    """`scores` are today's output of the model that the reference profiled."""
    now, moves = today.profile, []
    sizes = (before.rows * before.independent_share, now.rows * now.independent_share)
    # A feature that loading has set aside since then has a note, and one that was dropped has none.
    followed = [
        column
        for column in today.table.columns
        if column.name in before.columns
        and (same_target or column.role != "target")
        and (column.name in now.columns or (column.role == "ignored" and column.note is not None))
    ]
    for column, values in values_of(today.table, followed):
        old = before.columns[column.name]
        kind: Kind = "label" if column.role == "target" else "feature"
        # A text column reads as categories, or the other way, as its variety changes.
        words = old.of in ("category", "length") and values.series.dtype == pl.String
        if words or old.of == MEASURED[column.type] or not values.series.count():
            moves.append(_move(column.name, kind, old, values, sizes))
        else:
            retyped = f"was a {old.of}, and is a {column.type} now"
            moves.append(_Move(column.name, kind, Shift(1.0, 0.0), retyped))
    if scores is not None:
        values = outputs(scores)
        rows = len(values.series)
        sizes = (before.score_rows * before.independent_share, rows * now.independent_share)
        moves.append(_move("scores", "score", before.scores, values, sizes))
    adjusted = holm([move.shift.p_value for move in moves])
    found = (
        Drift(
            name=move.name,
            kind=move.kind,
            effect=move.shift.effect,
            drifted=bool(move.shift.effect >= LARGE[move.kind] and p_value < SIGNIFICANCE),
            detail=move.detail,
        )
        for move, p_value in zip(moves, adjusted, strict=True)
    )
    return tuple(sorted(found, key=lambda drift: (-drift.effect, drift.name)))


def drift_check(drift: tuple[Drift, ...]) -> Check:
    if not drift:
        return skipped("drift", "There is no reference run with these columns to compare with.")
    if not (moved := [one for one in drift if one.drifted]):
        return passed("drift", "Nothing has moved far from the reference run.")
    rest = len(moved) - MOST_NAMED
    more = f" So did {counted(rest, 'other')}." if rest > 0 else ""
    message = " ".join(map(drift_sentence, moved[:MOST_NAMED])) + more
    return warned("drift", message, (one.name for one in moved if one.kind != "score"))


def drift_sentence(drift: Drift) -> str:
    what = {"feature": f'"{drift.name}"', "score": "The scores", "label": "The labels"}[drift.kind]
    return f"{what} moved since the reference (effect {drift.effect:.2f}): {drift.detail}."


def _move(
    name: str, kind: Kind, old: Distribution, values: Values, sizes: tuple[float, float]
) -> _Move:
    new = in_bins(values, old)
    found = shift(old.shares, sizes[0], new.shares, sizes[1])
    return _Move(name, kind, found, _detail(old, new, values))


def _detail(old: Distribution, new: Distribution, values: Values) -> str:
    """The move that adds most to the distance, in words."""
    place = int(np.argmax(np.abs(np.sqrt(old.shares) - np.sqrt(new.shares))))
    present = values.series.count()
    if old.varies and not new.varies and present:
        return f"its only value now is {_shown(values.series.min())}"
    if place == len(old.shares) - 1 or old.of == "presence" or not present:
        place, what = -1, "missing"
    elif old.of != "category":
        what = _range(old, place)
    elif place == len(old.categories):
        what = "a rare or new value"
    elif known := values.categories.get(old.categories[place]):
        what = _shown(known[0])
    else:
        what = "a value that has gone"
    shares = f"{what} in {old.shares[place]:.1%} of rows before, {new.shares[place]:.1%} now"
    if place == -1 or old.median is None or new.median is None or old.median == new.median:
        return shares
    return f"{shares}; the median went from {old.median:.4g} to {new.median:.4g}"


def _range(bins: Distribution, place: int) -> str:
    edges = [f"{edge:.4g}" for edge in bins.edges]
    if not edges:
        return "present"
    # The edge just below a common value prints as that value.
    is_open = [edge != np.float32(edge) for edge in np.clip(bins.edges, -3e38, 3e38)]
    ends = []
    if place > 0:
        ends.append(f"{'from' if is_open[place - 1] else 'over'} {edges[place - 1]}")
    if place < len(edges):
        ends.append(f"{'under' if is_open[place] else 'up to'} {edges[place]}")
    is_one_value = 0 < place < len(edges) and is_open[place - 1]
    words = f"exactly {edges[place]}" if is_one_value else " and ".join(ends)
    return f"{words} characters" if bins.of == "length" else words


def _shown(value: object) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    text = str(value)
    return f'"{text[:_LONGEST_VALUE]}{"…" * (len(text) > _LONGEST_VALUE)}"'
