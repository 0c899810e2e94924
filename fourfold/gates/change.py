"""Whether a metric has got worse since the reference, by more than a margin."""

import math
from dataclasses import replace

from fourfold.gates.pairing import Pair
from fourfold.metrics.metric import Metric
from fourfold.metrics.paired import paired
from fourfold.records.digits import digits
from fourfold.records.gates import Change
from fourfold.records.performance import SIGNIFICANCE, Comparison, Estimate
from fourfold.stats.intervals import Z, two_sided_p
from fourfold.stats.unpaired import unpaired

MARGIN_SHARE = 0.05
"""Of the reference's loss. A model that is merely trained again must stay well within it."""


def measure_change(
    metric: Metric,
    models: tuple[str, str],
    values: tuple[Estimate, Estimate],
    pair: Pair | None,
    margin: float | None,
    edited: Pair | None = None,
) -> Change:
    """`models` and `values` are the reference's, then today's."""
    outcome = unpaired(metric.name, *values)
    on_pair = None if pair is None else paired(pair.before, pair.after, metric)
    if margin is None:
        start = outcome.a if outcome.a is not None or on_pair is None else on_pair.a
        margin = MARGIN_SHARE * loss(metric, start or 0.0)
    change = Change(
        metric=metric.name,
        reference_model=models[0],
        model=models[1],
        outcome=outcome,
        paired=on_pair,
        paired_rows=0 if pair is None else len(pair.rows),
        outcome_on_shared=paired(edited.before, edited.after, metric) if edited else None,
        margin=margin,
    )
    worse, better = doubts(change, metric), doubts(change, metric, toward_worse=False)
    if any(doubt is not None and doubt < SIGNIFICANCE for doubt in worse):
        return replace(change, verdict="worse")
    if any(doubt is not None for doubt in worse):
        return replace(change, verdict="maybe_worse")
    # An old model on broken data flatters the new one, so only the outcome can say "better".
    return replace(
        change, verdict="better" if better[0] is not None and better[0] < SIGNIFICANCE else "same"
    )


def loss(metric: Metric, value: float) -> float:
    """The distance from the best possible value; the value's size where that is unknown."""
    return abs(value - metric.ideal) if math.isfinite(metric.ideal) else abs(value)


def doubts(change: Change, metric: Metric, toward_worse: bool = True) -> list[float | None]:
    """For the outcome and the paired test: the p-value of a move beyond the margin.

    None where not even the estimate is beyond it.
    """
    upward = metric.higher_is_better != toward_worse
    bound = (change.margin or 0.0) * (1 if upward else -1)
    tests = (change.outcome, change.outcome_on_shared, change.paired)
    *outcomes, model = (_doubt(test, bound, upward) if test else None for test in tests)
    return [min((doubt for doubt in outcomes if doubt is not None), default=None), model]


def beyond(estimate: Estimate, bound: float, upward: bool) -> float | None:
    """The p-value of an estimate's lying past a bound, by the arm of its interval that faces it."""
    if estimate.value is None or (estimate.value <= bound if upward else estimate.value >= bound):
        return None
    if (end := estimate.low if upward else estimate.high) is None:
        return 1.0
    arm = abs(estimate.value - end)
    return two_sided_p(Z * (estimate.value - bound) / arm) if arm else 0.0


def _doubt(test: Comparison, bound: float, upward: bool) -> float | None:
    doubt, gap = beyond(test.difference, bound, upward), test.difference.value
    if doubt is None or gap is None or test.standard_error is None:
        return doubt
    if not test.standard_error:
        return test.p_value
    return two_sided_p((gap - bound) / test.standard_error, test.degrees_of_freedom)


def in_words(change: Change, metric: Metric) -> str:
    """Both comparisons, each with what it found."""
    outcome_doubt, model_doubt = doubts(change, metric)
    sentences = []
    if change.outcome.difference.value is not None:
        sentences.append(f"The outcome {_how(outcome_doubt)}: {moved(change.outcome)}.")
    if (shared := change.outcome_on_shared) and shared.difference.value is not None:
        gap = digits(shared.difference, change.metric, signed=True)
        sentences.append(f"On the old rows, whose inputs have changed, it moved by {gap}.")
    if change.paired is None or change.paired.difference.value is None:
        sentences.append(change.note)
    else:
        gap = digits(change.paired.difference, change.metric, signed=True)
        rows = f"{change.paired_rows:,} rows that both models answered"
        sentences.append(f"The model {_how(model_doubt)}: {gap} on {rows}.")
    if change.verdict in ("worse", "maybe_worse"):
        sentences.append(f"The margin is {digits(change.margin, change.metric)}.")
    return " ".join(filter(None, sentences))


def moved(test: Comparison) -> str:
    start, end = both_ends(test)
    gap = digits(test.difference, test.metric, signed=True)
    return f"{test.metric} went from {start} to {end}, {gap}"


def both_ends(test: Comparison) -> tuple[str, str]:
    """The two values, with as many digits as their difference supports."""
    low, high = test.difference.low, test.difference.high
    start, end = (
        digits(Estimate(value, low, high), test.metric, interval=False)
        for value in (test.a, test.b)
    )
    return start, end


def _how(doubt: float | None) -> str:
    return "holds" if doubt is None else "is worse" if doubt < SIGNIFICANCE else "may be worse"
