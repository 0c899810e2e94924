"""What is reported of a confirmed slice, measured on the rows that confirmed it."""

from dataclasses import replace

import numpy as np

from fourfold.analysis.calibration import gives_chances
from fourfold.analysis.conditions import rule, sql
from fourfold.analysis.means import Means
from fourfold.analysis.mistakes import is_wrong
from fourfold.analysis.search import Found
from fourfold.metrics.predictions import Array, Predictions
from fourfold.records.diagnosis import WeakSlice
from fourfold.records.digits import digits

_LOPSIDED = 2 / 3
"""A slice has a direction when this share of its errors lies on one side."""
_DIRECTIONS = {"binary": ("fp", "fn"), "regression": ("over", "under")}
_INSIDE, _OUTSIDE = 1, 0


def describe(
    found: list[Found], predictions: Predictions, searched: int, tolerance: float | None
) -> tuple[WeakSlice, ...]:
    if not found:
        return ()
    second = predictions.take(np.arange(searched, len(predictions)))
    wrong = is_wrong(predictions, tolerance)[searched:]
    return tuple(_describe(one, one.inside[searched:], second, wrong) for one in found)


def _describe(found: Found, inside: Array, predictions: Predictions, wrong: Array) -> WeakSlice:
    numeric = not predictions.classes
    loss = np.abs(predictions.prediction - predictions.label) if numeric else wrong
    means = Means.of(loss, inside, 2, predictions.weight, predictions.cluster)
    value, rest = means.estimate(_INSIDE), means.estimate(_OUTSIDE)
    places = np.flatnonzero(inside)
    within, errors = predictions.take(places), wrong[places]
    if numeric:
        finding = f"The mean miss is {digits(value.value)}, against {digits(rest.value)} elsewhere."
    else:
        finding = (
            f"{_percent(value.value)} of rows are errors, against {_percent(rest.value)} elsewhere."
        )
        if (value.value or 0) <= (rest.value or 0):
            finding = f"It shows in the scores and not in the decisions: {finding}"
    weak = WeakSlice(
        rule=rule(found.conditions),
        columns=tuple(dict.fromkeys(condition.column for condition in found.conditions)),
        kind=found.kind,
        rows=len(places),
        q_value=found.q_value,
        conditions=found.conditions,
        sql=sql(found.conditions),
        finding=finding,
        direction=_direction(found, within.take(errors)),
        share_of_rows=len(places) / len(inside),
        share_of_errors=int(errors.sum()) / max(int(wrong.sum()), 1),
        metric="mae" if numeric else "error_rate",
        value=value,
        rest=rest,
        difference=means.difference(_INSIDE, _OUTSIDE),
    )
    weak = _with_expectation(weak, found, within, predictions)
    if found.signal == "surprise":
        return replace(
            weak, finding=f"Equally sure scores turn out worse here than elsewhere. {finding}"
        )
    return weak


def _with_expectation(
    weak: WeakSlice, found: Found, within: Predictions, everywhere: Predictions
) -> WeakSlice:
    """Add what happened in the slice, beside what the model expected there."""
    happened: Array
    if not within.classes:
        happened, expected = within.label, _mean(within.prediction, within)
    elif found.of_class is None or within.score is None:
        return weak
    else:
        happened = within.label == found.of_class
        score = within.score if within.score.ndim == 1 else within.score[:, found.of_class]
        expected = _mean(score, within) if gives_chances(everywhere) else None
    alone = np.zeros(len(within), dtype=np.intp)
    observed = Means.of(happened, alone, 1, within.weight, within.cluster).estimate(0)
    weak = replace(weak, observed=observed, expected=expected)
    if found.signal != "bias":
        return weak
    is_low = found.candidate.sign > 0
    lean = "too low here" if is_low else "too high here"
    if expected is None or found.candidate.sign * ((observed.value or 0) - expected) <= 0:
        # The model is off the other way everywhere, or has no scale of its own.
        lean = f"{'lower' if is_low else 'higher'} here than elsewhere for like outcomes"
    if found.of_class is None:
        facts = f"they average {digits(expected)}, and the labels {digits(observed.value)}"
        return replace(weak, finding=f"Predictions are {lean}: {facts}.")
    facts = f'{_percent(observed.value)} of rows are "{within.classes[found.of_class]}"'
    if expected is not None:
        facts += f", and the model expects {_percent(expected)}"
    return replace(weak, finding=f"Scores are {lean}: {facts}.")


def _direction(found: Found, errors: Predictions) -> str:
    if errors.task not in _DIRECTIONS:
        return "misclassified"
    too_high, too_low = _DIRECTIONS[errors.task]
    if found.signal == "bias":
        return too_low if found.candidate.sign > 0 else too_high
    high = float(np.mean(errors.prediction > errors.label)) if len(errors) else 0.5
    return too_high if high >= _LOPSIDED else too_low if 1 - high >= _LOPSIDED else "both"


def _mean(values: Array, rows: Predictions) -> float | None:
    return float(np.average(values.astype(np.float64), weights=rows.weight))


def _percent(share: float | None) -> str:
    return digits(None) if share is None else f"{share:.{0 if 0.1 <= share <= 0.9 else 1}%}"
