"""result.json as a whole."""

from dataclasses import dataclass, field
from typing import Literal, Self

from fourfold.faults import DataError, GateError
from fourfold.records.checks import Check
from fourfold.records.diagnosis import Diagnosis
from fourfold.records.experiments import Experiments
from fourfold.records.gates import Gating
from fourfold.records.performance import Comparison, Performance
from fourfold.records.table import DataSummary, SplitSummary, Task

FORMAT = 1
Status = Literal["passed", "gate_failed", "data_refused"]


@dataclass(frozen=True, kw_only=True)
class ModelResult(Diagnosis, Performance):
    kind: str
    against_baseline: Comparison | None = None
    notes: tuple[str, ...] = ()
    """What training has to say, such as that the estimator takes no weights."""


@dataclass(frozen=True, kw_only=True)
class Stage:
    seconds: float
    cached: bool


@dataclass(frozen=True, kw_only=True)
class Identity:
    format: int = FORMAT
    name: str
    run_id: str
    run_dir: str
    started: str
    """ISO 8601, in UTC."""
    version: str
    """The release of fourfold that made the run."""
    status: Status
    reason: str | None = None
    """Why the run did not pass."""


@dataclass(frozen=True, kw_only=True)
class Evaluation:
    """A run whose data was refused has only what was known by then."""

    task: Task | None = None
    positive: str | None = None
    classes: tuple[str, ...] = ()
    metric: str | None = None
    higher_is_better: bool | None = None
    best: str | None = None
    best_note: str | None = None
    """Why `best` is not simply the model with the best figure."""
    baseline: str | None = None
    as_good: tuple[str, ...] = ()
    """Simpler models that cannot be told from the best."""
    data: DataSummary | None = None
    split: SplitSummary | None = None
    checks: tuple[Check, ...] = ()
    models: dict[str, ModelResult] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Result(Gating, Experiments, Evaluation, Identity):
    """One run. Its fields are those of result.json; `dataclasses.asdict` gives plain values."""

    stages: dict[str, Stage] = field(default_factory=dict)

    def raise_unless_passed(self) -> Self:
        """Raise DataError if the data was refused, or GateError if a gate failed."""
        if self.status == "passed":
            return self
        error = (DataError if self.status == "data_refused" else GateError)(self.reason)
        error.run_dir = self.run_dir
        raise error

    def __repr__(self) -> str:
        return f"<Result {self.name}/{self.run_id}: {self.status}>"
