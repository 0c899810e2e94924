"""One gate's outcome on all the test rows."""

from dataclasses import dataclass, replace

from fourfold.config.gates import GateRule
from fourfold.gates.change import in_words, measure_change
from fourfold.gates.pairing import Pairing
from fourfold.gates.stored import Stored
from fourfold.gates.today import Today
from fourfold.records.digits import digits
from fourfold.records.gates import Change, GateOutcome, SliceGate
from fourfold.records.performance import Estimate

WORST_FIRST: tuple[GateOutcome, ...] = ("fail", "warn", "pass")
_OUTCOMES: dict[str, GateOutcome] = {"worse": "fail", "maybe_worse": "warn"}


@dataclass(frozen=True)
class Finding:
    """What one test of a rule found. A rule may have a bound and a reference to meet."""

    outcome: GateOutcome
    message: str
    change: Change | None = None
    slices: tuple[SliceGate, ...] = ()


@dataclass(frozen=True)
class Match:
    """One of today's models, and its counterpart in the reference."""

    reference: Stored
    old: str
    new: str
    pairing: Pairing


def within_bounds(rule: GateRule, model: str, value: Estimate) -> Finding:
    assert value.value is not None
    measured = f"{model} has {rule.metric} {digits(value, rule.metric)}"
    for side, bound, broken in (
        ("below", rule.at_least, rule.at_least is not None and value.value < rule.at_least),
        ("above", rule.at_most, rule.at_most is not None and value.value > rule.at_most),
    ):
        if broken:
            # More digits than the interval supports, or 0.5996 would be "0.60, below 0.6".
            return Finding("fail", f"{measured}: {value.value:.6g} is {side} {bound:.12g}.")
    return Finding("pass", f"{measured}.")


def change_of(match: Match, today: Today, metric: str, margin: float | None = None) -> Change:
    before = match.reference.result.models[match.old].metrics[metric]
    change = measure_change(
        today.metrics.get(metric),
        (match.old, match.new),
        (before, today.value(match.new, metric)),
        match.pairing.pair,
        margin,
        match.pairing.edited,
    )
    return replace(change, note=match.pairing.note)


def no_worse(change: Change, today: Today) -> Finding:
    message = in_words(change, today.metrics.get(change.metric))
    return Finding(_OUTCOMES.get(change.verdict, "pass"), message, change)
