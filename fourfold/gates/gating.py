"""A run against its gates and its reference."""

from dataclasses import dataclass, field, replace

from fourfold.config.gates import GateRule
from fourfold.gates import per_slice
from fourfold.gates.causes import find_causes
from fourfold.gates.comparable import is_rewritten, lacks, not_comparable, other_target
from fourfold.gates.drift import measure_drift
from fourfold.gates.judge import WORST_FIRST, Finding, Match, change_of, no_worse, within_bounds
from fourfold.gates.pairing import pair_with
from fourfold.gates.rules import declared_slice, rule_text
from fourfold.gates.stored import Stored
from fourfold.gates.today import Today
from fourfold.metrics.predictions import Predictions
from fourfold.records.gates import CAUSE, Change, Drift, Gate, Gating, Reference

_STEPPED = ("dummy", "decision_tree")
"""Their few distinct scores jump between bins whenever they are trained again."""


@dataclass
class _Against:
    """Pairs each model with the reference once, however many gates ask."""

    reference: Stored
    today: Today
    obstacle: str | None
    matches: dict[tuple[str, str], Match] = field(default_factory=dict)
    changes: dict[tuple[str | None, str, float | None], Change] = field(default_factory=dict)

    def why_not(self, model: str | None, metric: str) -> str | None:
        old = model or self.reference.result.best or ""
        if why := self.obstacle or lacks(
            self.reference, old, metric, self.today.profile.definitions
        ):
            return why
        if is_rewritten(self.today.metrics.get(metric), self.reference, old):
            return f"the function behind {metric} gave other values"
        return None

    def match(self, model: str | None) -> Match:
        """With no name, each run's best model."""
        names = old, new = model or self.reference.result.best or "", model or self.today.best
        if names not in self.matches:
            pairing = pair_with(self.reference, old, self.today, new)
            self.matches[names] = Match(self.reference, old, new, pairing)
        return self.matches[names]

    def change(self, model: str | None, metric: str, margin: float | None = None) -> Change:
        if (key := (model, metric, margin)) not in self.changes:
            self.changes[key] = change_of(self.match(model), self.today, metric, margin)
        return self.changes[key]


def judge_run(today: Today, reference: Stored | None, pinned: bool = False) -> Gating:
    rules, metric = today.config.gates, today.config.metric
    if reference is None:
        return Gating(gates=tuple(_gate(rule, today, None) for rule in rules))
    against = _Against(reference, today, not_comparable(reference, today.outline))
    obstacle = against.why_not(None, metric)
    change = None if obstacle else against.change(None, metric)
    drift = _drift(against)
    gates = [_gate(rule, today, against) for rule in rules]
    has_fallen = change is not None and change.verdict in ("worse", "maybe_worse")
    causes = _causes(against, None, metric, drift) if has_fallen else ()
    for place, (rule, gate) in enumerate(zip(rules, gates, strict=True)):
        if gate.outcome == "fail" and (found := _causes(against, rule.model, rule.metric, drift)):
            gates[place] = replace(gate, message=gate.message + CAUSE + " ".join(found))
            causes += found
    result, rows = reference.result, today.profile.rows
    sampled = drift and rows < today.table.rows
    return Gating(
        gates=tuple(gates),
        reference=Reference(
            run_id=result.run_id, started=result.started, pinned=pinned, not_comparable=obstacle
        ),
        change=change,
        causes=tuple(dict.fromkeys(causes)),
        drift=drift,
        drift_note=f"Measured on a random {rows:,} rows." if sampled else None,
    )


def _gate(rule: GateRule, today: Today, against: _Against | None) -> Gate:
    model = rule.model or today.best
    value = today.value(model, rule.metric)
    columns = declared_slice(rule, today.config, today.table)
    findings = []
    if value.value is None:
        findings.append(
            Finding("fail", f"{model} has no {rule.metric} to test. {value.note or ''}")
        )
    else:
        if rule.at_least is not None or rule.at_most is not None:
            findings.append(
                per_slice.slices_within_bounds(rule, columns, today, model)
                if columns
                else within_bounds(rule, model, value)
            )
        if rule.no_worse_than:
            findings.append(_no_worse(rule, columns, today, against))
    slices = [one for finding in findings for one in finding.slices]
    slices.sort(key=lambda one: WORST_FIRST.index(one.outcome))
    return Gate(
        rule=rule_text(rule),
        outcome=min((finding.outcome for finding in findings), key=WORST_FIRST.index),
        message=" ".join(finding.message.strip() for finding in findings),
        metric=rule.metric,
        model=model,
        value=value,
        change=findings[-1].change,
        slices=tuple(slices[: per_slice.MOST_KEPT]),
    )


def _no_worse(
    rule: GateRule, columns: tuple[str, ...], today: Today, against: _Against | None
) -> Finding:
    if against is None:
        return Finding("pass", "There is no reference yet. The first run that passes becomes it.")
    if obstacle := against.why_not(rule.model, rule.metric):
        return Finding(
            "warn",
            f"This run is not comparable with the reference, where {obstacle}. "
            "To compare with this run from now on, run `fourfold accept`.",
        )
    if columns:
        return per_slice.slices_no_worse(rule, columns, today, against.match(rule.model))
    return no_worse(against.change(rule.model, rule.metric, rule.margin), today)


def _causes(
    against: _Against, model: str | None, metric: str, drift: tuple[Drift, ...]
) -> tuple[str, ...]:
    if against.why_not(model, metric):
        return ()
    return find_causes(against.match(model), against.today, against.change(model, metric), drift)


def _drift(against: _Against) -> tuple[Drift, ...]:
    reference, today = against.reference, against.today
    if reference.profile is None:
        return ()
    same_target = other_target(reference.result, today.outline) is None
    return measure_drift(reference.profile, today, _scores(against), same_target)


def _scores(against: _Against) -> Predictions | None:
    """Today's output of the reference's best model, or else of its successor by that name."""
    if against.obstacle:
        return None
    match, today = against.match(None), against.today
    if (pair := match.pairing.pair) and pair.rescored:
        return pair.before
    spec, kind = today.config.models.get(match.old), against.reference.result.models[match.old].kind
    if spec is None or spec.kind != kind or kind in _STEPPED:
        return None
    return today.scored[match.old].judged
