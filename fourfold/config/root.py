"""The whole config."""

from typing import Self

from pydantic import Field, PositiveFloat, model_validator

from fourfold.config.checks import ChecksConfig
from fourfold.config.compute import Compute
from fourfold.config.data import DataConfig
from fourfold.config.errors import ErrorsConfig
from fourfold.config.gates import GateRule, Retention
from fourfold.config.hypotheses import Hypothesis
from fourfold.config.metrics import Cost, OwnMetric, Threshold
from fourfold.config.models import ModelSpec
from fourfold.config.report import ReportConfig
from fourfold.config.schedule import NotifyConfig, ScheduleConfig
from fourfold.config.section import Name, Section, Text, Texts
from fourfold.config.split import SplitConfig
from fourfold.faults import suggestion
from fourfold.records.table import Task

DEFAULT_MODELS = {
    kind: ModelSpec(kind=kind)
    for kind in ("dummy", "linear", "decision_tree", "random_forest", "xgboost")
}


class Config(Section):
    """A fourfold config.

    Once resolved against its table, it has a task, a metric and a baseline, each binary model has
    its threshold, and every column is spelt as the table spells it.
    """

    name: Name = ""
    """Names the folder of this config's runs. Default: the file's stem."""
    task: Task | None = None
    """Inferred if absent."""
    data: DataConfig
    checks: ChecksConfig = ChecksConfig()
    split: SplitConfig = SplitConfig()
    metric: str = ""
    """The one metric that decides. Default: roc_auc, macro f1 or rmse, by the task."""
    metrics: dict[Text, OwnMetric] = {}
    """Your own metrics, by name."""
    beta: PositiveFloat | None = None
    """Adds the metric f_beta, in which recall counts this many times as much as precision."""
    cost: Cost | None = None
    """Adds the metric cost. Default: the costs of the threshold rule."""
    threshold: Threshold | None = None
    """A number, or a rule that chooses one. A row is positive when score >= threshold."""
    sweep: tuple[float, ...] | None = None
    """The thresholds that result.json lists."""
    models: dict[Name, ModelSpec] = Field(DEFAULT_MODELS, min_length=1)
    """The models, by name."""
    baseline: Text = ""
    """The model that the others are compared with. Default: the simplest after the dummy."""
    slices: tuple[Texts, ...] = ()
    """Columns, or lists of columns, by whose values every metric is also given."""
    errors: ErrorsConfig = ErrorsConfig()
    hypotheses: dict[Name, Hypothesis] = {}
    """One-factor changes to test, by name."""
    gates: tuple[GateRule, ...] = ()
    """Rules that a run must meet, or exit with status 1."""
    report: ReportConfig = ReportConfig()
    schedule: ScheduleConfig | None = None
    notify: NotifyConfig | None = None
    retention: Retention | None = None
    # Left out of every dump, and so of the cache's keys and of the stored config.
    compute: Compute | None = Field(None, exclude=True)
    """Spreads the work over a Dask cluster."""

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if self.baseline and self.baseline not in self.models:
            hint = suggestion(self.baseline, self.models)
            raise ValueError(f'baseline: there is no model "{self.baseline}". {hint}')
        for section, names in (("models", self.models), ("hypotheses", self.hypotheses)):
            if len({name.casefold() for name in names}) < len(names):
                raise ValueError(f"{section}: two names differ only in letter case")
        return self
