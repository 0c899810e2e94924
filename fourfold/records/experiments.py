"""What was tried, and what to try next."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from fourfold.records.digits import digits
from fourfold.records.performance import Counts, Estimate

_SPARE_ZERO = re.compile(r"\.\d+0$")
Verdict = Literal["supported", "refuted", "inconclusive"]
Change = dict[str, Any]
"""Keys of a model with their new values, as `hypotheses.NAME.change` takes them."""


@dataclass(frozen=True, kw_only=True)
class Effect:
    """One metric before and after a change, on the judged rows."""

    metric: str
    higher_is_better: bool = True
    baseline: float | None
    """The unchanged model's value; the mean of `baseline_fits` if there are any."""
    experiment: float | None
    difference: Estimate
    """Experiment less baseline. The interval covers the choice of rows and the luck of a fit."""
    p_value: float | None
    """Two-sided, and not adjusted for the number of hypotheses."""
    standard_error: float | None = None
    baseline_fits: tuple[float, ...] = ()
    """The metric under each seed. The first is the declared model's, as the run's table has it."""
    experiment_fits: tuple[float, ...] = ()

    @property
    def movement(self) -> str:
        """Such as `recall 0.8 → 1.0`, with the digits that the difference's interval supports."""
        low, high = self.difference.low, self.difference.high
        width = 0.0 if low is None or high is None else high - low
        old, new = (
            digits(None if x is None else Estimate(x, x, x + width), self.metric, interval=False)
            for x in (self.baseline, self.experiment)
        )
        while _SPARE_ZERO.search(old) and _SPARE_ZERO.search(new):
            old, new = old[:-1], new[:-1]
        return f"{self.metric} {old} → {new}"


@dataclass(frozen=True, kw_only=True)
class Guard(Effect):
    allowed: float
    """How much the metric may worsen."""
    outcome: Literal["held", "doubtful", "broken", "unmeasured"]
    """`doubtful`: the estimate worsened by more than is allowed. `broken`: so did its interval."""


@dataclass(frozen=True, kw_only=True)
class RowSet:
    count: int = 0
    file: str = ""
    """A CSV file, relative to the run folder."""
    categories: dict[str, int] = field(default_factory=dict)
    """As errors of whichever model got these rows wrong, commonest first."""
    slices: dict[str, int] = field(default_factory=dict)
    """Rows by the rule of the unchanged model's weak slice that they lie in."""


@dataclass(frozen=True, kw_only=True)
class ChangedRows:
    split: Literal["validation", "test", "all"] = "validation"
    rows: int = 0
    """The rows looked at."""
    fixed: RowSet = RowSet()
    broken: RowSet = RowSet()


@dataclass(frozen=True, kw_only=True)
class Experiment(Effect):
    factor: str
    verdict: Verdict
    counts: Counts | None = None
    """Like the rows fixed and broken, these come from the declared seed."""
    baseline_counts: Counts | None = None
    model: str = ""
    statement: str = ""
    changes: tuple[Change, ...] = ()
    """One, unless this is a finalist of the loop, whose steps are judged together."""
    description: str = ""
    """The factor with its old and new value, such as `threshold 0.5 → 0.3`."""
    summary: str = ""
    """The result and the verdict, in one line."""
    reason: str = ""
    """Why this verdict, and what would settle an inconclusive one."""
    margin: float | None = None
    adjusted_p_value: float | None = None
    """By Holm's method, over all hypotheses of the run."""
    rows: int = 0
    """The judged rows."""
    rows_needed: int | None = None
    """About how many judged rows would settle an inconclusive hypothesis."""
    guards: tuple[Guard, ...] = ()
    worsened: tuple[Effect, ...] = ()
    """Other metrics whose estimate got worse in exchange."""
    changed_rows: ChangedRows = ChangedRows()
    exploratory: bool = False
    """Whether it was judged on the very rows that suggested it."""
    fingerprint: str = ""
    """Equal for the same change to the same model, whatever their names."""


@dataclass(frozen=True, kw_only=True)
class Proposal:
    """A hypothesis worth testing next, drawn from the tuning rows alone."""

    name: str
    model: str
    statement: str
    evidence: str
    """What was seen, in a sentence."""
    change: Change
    metric: str
    yaml: str = ""
    """An entry to paste under `hypotheses:`, indented for that."""


@dataclass(frozen=True, kw_only=True)
class Screened:
    """One change that the loop tried on the tuning rows."""

    change: Change
    validation: float | None
    """The deciding metric with the change."""
    name: str = ""
    description: str = ""
    evidence: str = ""
    after: tuple[str, ...] = ()
    """The names of the kept steps that it was tried on top of."""
    difference: Estimate | None = None
    """Against the model with those steps."""
    promising: bool = False
    kept: bool = False


@dataclass(frozen=True, kw_only=True)
class Loop:
    model: str
    """The model that it started from."""
    validation: float | None
    """That model's deciding metric on the tuning rows."""
    budget: int
    stopped: Literal["budget", "nothing_promising"]
    finalists: tuple[str, ...] = ()
    """Keys of `hypotheses`, in the order in which they were built on each other."""
    adopted: str | None = None
    """The supported finalist that the improved config holds."""
    config: str | None = None
    """The improved config, relative to the run folder."""
    improved_model: str | None = None
    """Its name there. The run's proposals are then for this model."""
    exploratory: bool = False
    summary: str = ""


@dataclass(frozen=True, kw_only=True)
class Experiments:
    """These fields stand at the top level of result.json."""

    hypotheses: dict[str, Experiment] = field(default_factory=dict)
    proposals: tuple[Proposal, ...] = ()
    screened: tuple[Screened, ...] = ()
    loop: Loop | None = None
    test_set: str = ""
    """Names the judged rows of this data. The ledger counts their uses by it."""
