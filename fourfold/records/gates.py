"""How a run stands against its gates and its reference."""

from dataclasses import dataclass
from typing import Literal

from fourfold.records.performance import Comparison, Estimate

GateOutcome = Literal["pass", "warn", "fail"]
CAUSE = " Likely cause: "
"""In a failed gate's message, what stands between the finding and its cause."""


@dataclass(frozen=True, kw_only=True)
class Change:
    """One metric, in the reference (`a`) and in this run (`b`)."""

    metric: str
    model: str
    reference_model: str
    outcome: Comparison
    """Is the outcome worse? Each run's own figure, on its own test rows."""
    paired: Comparison | None = None
    """Is the model worse? Both models on the same rows. None when there are no such rows."""
    paired_rows: int = 0
    outcome_on_shared: Comparison | None = None
    """When the inputs of old rows have changed: the outcome on the rows that both runs judged."""
    note: str = ""
    """Which rows were paired, or why none were."""
    margin: float | None = None
    verdict: Literal["same", "better", "maybe_worse", "worse"] = "same"
    """`better` and `worse` are confident and beyond the margin; `same` means no clear change."""


@dataclass(frozen=True, kw_only=True)
class SliceGate:
    """One value of a slice that did not pass its gate."""

    slice: str
    outcome: GateOutcome
    rows: int
    value: Estimate
    change: Change | None = None


@dataclass(frozen=True, kw_only=True)
class Gate:
    rule: str
    outcome: GateOutcome
    message: str = ""
    """What was measured and, after a failure, the likely cause."""
    metric: str = ""
    model: str = ""
    value: Estimate | None = None
    """On all test rows, also for a gate on a slice."""
    change: Change | None = None
    slices: tuple[SliceGate, ...] = ()
    """The worst first, and at most 20."""


@dataclass(frozen=True, kw_only=True)
class Drift:
    """How far one column, the scores or the labels have moved from the reference."""

    name: str
    kind: Literal["feature", "score", "label"]
    effect: float
    """Hellinger distance, less what chance alone gives: 0 is the same, 1 has nothing in common."""
    drifted: bool
    """Whether the effect is both large and beyond chance."""
    detail: str = ""
    """The largest move, such as `missing in 1% of rows before, 40% now`."""


@dataclass(frozen=True, kw_only=True)
class Reference:
    run_id: str
    started: str
    pinned: bool = False
    """Chosen with `fourfold accept`, rather than for being the first run that passed."""
    not_comparable: str | None = None
    """What differs so much that the two runs' metrics say nothing of each other."""


@dataclass(frozen=True, kw_only=True)
class Gating:
    """These fields stand at the top level of result.json."""

    gates: tuple[Gate, ...] = ()
    reference: Reference | None = None
    """None for a run that had none to compare with."""
    change: Change | None = None
    """The best model's deciding metric since the reference, whether or not a gate tests it."""
    causes: tuple[str, ...] = ()
    """When something got worse or a gate failed: what may explain it, the likeliest first."""
    drift: tuple[Drift, ...] = ()
    """The largest effect first."""
    drift_note: str | None = None
    """Says so when drift was measured on a sample."""

    @property
    def gate_failure(self) -> str | None:
        """Why the run failed its gates, or None if it did not."""
        failed = [(g.rule, g.message.partition(CAUSE)) for g in self.gates if g.outcome == "fail"]
        findings = [f"Gate failed: {rule}. {parts[0]}" for rule, parts in failed]
        causes = {CAUSE.lstrip() + parts[2]: None for _, parts in failed if parts[2]}
        return "\n".join([*findings, *causes]) or None


@dataclass(frozen=True, kw_only=True)
class PastRun:
    """One line of a config's history."""

    run_id: str
    started: str = ""
    """ISO 8601, in UTC."""
    status: Literal["passed", "gate_failed", "data_refused", "unreadable"]
    reason: str | None = None
    best: str | None = None
    metric: str | None = None
    value: Estimate | None = None
    """The deciding metric of the best model."""
    target: str | None = None
    rows: int | None = None
