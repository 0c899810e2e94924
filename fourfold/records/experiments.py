"""What was tried, and what to try next."""

from dataclasses import dataclass, field
from typing import Literal

from fourfold.records.performance import Counts, Estimate

Verdict = Literal["supported", "refuted", "inconclusive"]


@dataclass(frozen=True, kw_only=True)
class Experiment:
    factor: str
    metric: str
    baseline: float | None
    experiment: float | None
    difference: Estimate
    p_value: float | None
    verdict: Verdict
    counts: Counts | None = None


@dataclass(frozen=True, kw_only=True)
class Experiments:
    """These fields stand at the top level of result.json."""

    hypotheses: dict[str, Experiment] = field(default_factory=dict)
