"""Supported, refuted or inconclusive: all hypotheses of a run, judged as one family."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist

from fourfold.experiments.changes import fingerprint
from fourfold.experiments.effects import ROUNDING, Trial, gain
from fourfold.records.digits import digits
from fourfold.records.experiments import Effect, Experiment, Verdict
from fourfold.records.performance import SIGNIFICANCE
from fourfold.stats.multiplicity import holm
from fourfold.stats.refits import FITS

_POWER = 0.8
_MOST_GROWTH = 1_000
"""A result that would need more than this many times the rows is not given a number."""
_SMALL_NUMBERS = "no one two three four five six seven eight nine ten".split()  # noqa: SIM905


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    reason: str
    rows_needed: int | None = None


def judge(trials: Mapping[str, Trial]) -> dict[str, Experiment]:
    """A hypothesis that could not be tested still counts as a member of the family."""
    p_values = [trial.effect.p_value for trial in trials.values()]
    adjusted = holm([1.0 if p is None else p for p in p_values]).tolist()
    return {
        name: _record(trial, _rule(trial, p, len(trials)), p)
        for (name, trial), p in zip(trials.items(), adjusted, strict=True)
    }


def _rule(trial: Trial, adjusted: float, family: int) -> Ruling:
    found, margin, gained = trial.effect, trial.margin, gain(trial.effect)
    for guard in trial.guards:
        if guard.outcome == "broken":
            allowed = digits(guard.allowed, guard.metric)
            return Ruling("refuted", f"A guard is clearly broken: {guard.movement}, "
                          f"where it may worsen by {allowed}.")  # fmt: skip
    if gained.value is None or margin is None:
        return Ruling("inconclusive", f"{found.metric} cannot be measured. {gained.note}")
    if not trial.of_decisions and not trial.plan.retrains:
        advice = "To test a threshold, name a metric such as recall or f1."
        return Ruling("refuted", f"No threshold moves {found.metric}. {advice}")
    if gained.high is None or found.p_value is None:
        return Ruling("inconclusive", f"The difference has no interval. {gained.note}")
    least = f"the margin of {digits(margin, found.metric)}"
    # A few rows that all differ alike give an interval of no width, and prove nothing.
    is_flimsy = gained.value and not found.standard_error and found.p_value >= SIGNIFICANCE
    if gained.high < margin and not is_flimsy:
        if gained.high < 0:
            return Ruling("refuted", f"{found.metric} clearly got worse.{_of_more_rows(trial)}")
        return Ruling("refuted", f"Any gain is clearly less than {least}.")
    reaches = gained.value > 0 and gained.value >= margin * (1 - ROUNDING)
    if reaches and adjusted < SIGNIFICANCE:
        return _rule_on_guards(trial, f"The gain is significant and reaches {least}")
    if not reaches:
        seen = f"The estimate falls short of {least}, but a gain of that size is not ruled out."
        return _unsettled(seen, trial, found, margin - gained.value, SIGNIFICANCE)
    seen = f"The gain reaches {least}, but could be chance"
    seen += f" among {family} hypotheses." if found.p_value < SIGNIFICANCE else "."
    return _unsettled(seen, trial, found, gained.value, SIGNIFICANCE / family)


def _rule_on_guards(trial: Trial, success: str) -> Ruling:
    if trial.misses_floor and trial.of_decisions:
        return Ruling("inconclusive", f"{success}, but no threshold meets the rule's floor.")
    for guard in trial.guards:
        if guard.outcome == "unmeasured":
            return Ruling("inconclusive", f"{success}, but {guard.metric} cannot be measured.")
        if guard.outcome == "doubtful":
            seen = f"{success}, but a guard may be broken: {guard.movement}, where it may "
            seen += f"worsen by {digits(guard.allowed, guard.metric)}."
            beyond = -(gain(guard).value or 0.0) - guard.allowed
            return _unsettled(seen, trial, guard, beyond, SIGNIFICANCE)
    return Ruling("supported", success + (", and every guard held." if trial.guards else "."))


def _unsettled(seen: str, trial: Trial, found: Effect, distance: float, level: float) -> Ruling:
    """How many rows would show this distance, were the estimate the truth."""
    normal = NormalDist()
    reach = (normal.inv_cdf(1 - level / 2) + normal.inv_cdf(_POWER)) * (found.standard_error or 0)
    if not reach:
        return Ruling("inconclusive", seen)
    if reach > distance * math.sqrt(_MOST_GROWTH):
        return Ruling(
            "inconclusive", f"{seen} It is too close to call on any likely number of rows."
        )
    # With few groups or folds the interval is wider than the normal one, hence the floor.
    rows = max((reach / distance) ** 2, 2) * trial.rows
    rows = int(float(f"{rows:.2g}"))
    advice = f"Judging on about {rows:,} rows, in place of {trial.rows:,}, would settle it"
    if found.baseline_fits or found.experiment_fits:
        advice += ", or more, since the seeds differ too"
    return Ruling("inconclusive", f"{seen} {advice}.", rows)


def _of_more_rows(trial: Trial) -> str:
    fewer = trial.plan.spec.train_share < trial.plan.base.train_share
    return " Fewer training rows hurt, so more would probably help." if fewer else ""


def _record(trial: Trial, ruling: Ruling, adjusted: float) -> Experiment:
    plan = trial.plan
    caveat = " It is exploratory: the same rows suggested it and judged it." * plan.exploratory
    return Experiment(
        **vars(trial.effect),
        factor=" + ".join(step.factor for step in plan.steps),
        verdict=ruling.verdict,
        counts=trial.counts,
        baseline_counts=trial.baseline_counts,
        model=plan.model,
        statement=plan.statement,
        changes=tuple(step.change for step in plan.steps),
        description=", then ".join(step.description for step in plan.steps),
        summary=_summary(trial, ruling.verdict) + " (exploratory)" * plan.exploratory,
        reason=ruling.reason + caveat,
        margin=trial.margin,
        adjusted_p_value=None if trial.effect.p_value is None else adjusted,
        rows=trial.rows,
        rows_needed=ruling.rows_needed,
        guards=trial.guards,
        worsened=trial.worsened,
        changed_rows=trial.changed_rows,
        exploratory=plan.exploratory,
        fingerprint=fingerprint(plan.base, plan.spec),
    )


def _summary(trial: Trial, verdict: Verdict) -> str:
    refitted = bool(trial.effect.baseline_fits or trial.effect.experiment_fits)
    parts = [trial.effect.movement + f" (means over {FITS} seeds)" * refitted]
    old, new = trial.baseline_counts, trial.counts
    if old and new and trial.of_decisions and not refitted:
        errors = {"false positives": (old.fp, new.fp), "false negatives": (old.fn, new.fn)}
        parts += [f"{name} {digits(a)} → {digits(b)}" for name, (a, b) in errors.items() if b > a]
    gained = gain(trial.effect).value
    ending = f"{verdict} on {_basis(trial)}"
    if gained is not None and 0 < gained < (trial.margin or 0.0) * (1 - ROUNDING):
        ending = f"a gain below the margin, and {ending}"
    elif gained is not None and gained > 0:
        ending = f"as predicted, {'and' if verdict == 'supported' else 'but'} {ending}"
    elif gained is not None:
        ending = f"not as predicted, and {ending}"
    return ", ".join([*parts, ending])


def _basis(trial: Trial) -> str:
    """What the metric rests on, such as `five positives`."""
    of_positives = trial.effect.metric == "recall" and trial.counts
    count, noun = (trial.positives, "positive") if of_positives else (trial.rows, "row")
    number = _SMALL_NUMBERS[count] if count < len(_SMALL_NUMBERS) else f"{count:,}"
    return f"{number} {noun}{'s' * (count != 1)}"
