"""The handles that a run has gathered so far."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from fourfold.checks.gate import Validation
from fourfold.config.root import Config
from fourfold.data.sides import Split
from fourfold.data.table import Table
from fourfold.gates.profile import Profile
from fourfold.metrics.aggregate import Aggregate
from fourfold.metrics.scored import Scored
from fourfold.records.checks import Check
from fourfold.records.diagnosis import Diagnosis
from fourfold.records.experiments import Experiments
from fourfold.records.gates import Gating
from fourfold.records.performance import Ranking
from fourfold.store.cache import Handle

if TYPE_CHECKING:
    from fourfold.models.training import Trained


@dataclass(frozen=True)
class Rows:
    """The snapshot and its split, which every later stage reads."""

    table: Handle[Table]
    split: Handle[Split]


@dataclass(frozen=True)
class Checked:
    """How far the data got. After a refusal, what was not reached is None."""

    config: Config
    table: Handle[Table] | None = None
    validation: Handle[Validation] | None = None
    split: Handle[Split] | None = None
    checks: tuple[Check, ...] = ()
    unusable: str | None = None
    """Why the data could not be loaded or split."""
    validating: Callable[[], Handle[Validation]] | None = None
    """Waits for the gate, as long as its outcome is not yet among the checks."""

    @property
    def refusal(self) -> str | None:
        failed = (check.message for check in self.checks if check.outcome == "fail")
        return "\n".join(failed) or self.unusable

    def adding(self, checks: tuple[Check, ...]) -> "Checked":
        return replace(self, checks=self.checks + checks)


@dataclass(frozen=True)
class Evaluated:
    """Every declared model, scored and analysed."""

    config: Config
    rows: Rows
    checks: tuple[Check, ...]
    trained: dict[str, Handle["Trained"]]
    scored: dict[str, Handle[Scored]]
    aggregates: dict[str, Handle[Aggregate]]
    ranking: Ranking
    diagnoses: dict[str, Handle[Diagnosis]]
    notes: dict[str, tuple[str, ...]]
    profile: Handle[Profile]
    exports: tuple[Handle[None], ...]
    """Their files are the models' predictions and sweeps."""


@dataclass(frozen=True)
class Concluded:
    experiments: Experiments
    gating: Gating
    attached: tuple[Handle[Any], ...]
    """The stages whose files go into the top of the run folder."""
