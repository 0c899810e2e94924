"""The hypotheses of a config, checked before anything is trained."""

from dataclasses import dataclass, field

from fourfold.config.hypotheses import Hypothesis
from fourfold.config.models import ModelSpec
from fourfold.config.root import Config
from fourfold.data.table import Table
from fourfold.experiments.changes import Step, retrains, take_step
from fourfold.faults import ConfigError, suggestion
from fourfold.metrics.registry import MetricSet
from fourfold.models.spec import output_of


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A hypothesis that is ready to test."""

    model: str
    base: ModelSpec
    steps: tuple[Step, ...]
    """One, unless this is a finalist of the loop."""
    metric: str
    statement: str = ""
    guard: dict[str, float] = field(default_factory=dict)
    margin: float | None = None
    exploratory: bool = False

    @property
    def spec(self) -> ModelSpec:
        return self.steps[-1].spec

    @property
    def retrains(self) -> bool:
        return retrains(self.base, self.spec)


def plan(config: Config, table: Table) -> dict[str, Plan]:
    """Raises ConfigError for the first hypothesis of this resolved config that cannot be tested."""
    return {
        name: plan_one(f"hypotheses.{name}", hypothesis, config, table)
        for name, hypothesis in config.hypotheses.items()
    }


def specs_of(config: Config, table: Table) -> tuple[ModelSpec, ...]:
    """The changed models, which may read columns that no declared model does."""
    return tuple(one.spec for one in plan(config, table).values())


def plan_one(key: str, hypothesis: Hypothesis, config: Config, table: Table) -> Plan:
    model = hypothesis.model or config.baseline
    if model not in config.models:
        hint = suggestion(model, config.models)
        raise ConfigError(f'{key}.model: there is no model "{model}". {hint}')
    base, metrics = config.models[model], MetricSet.of(config)
    step = take_step(f"{key}.change", base, hypothesis.change, config, table)
    if step.spec.trains and not any(spec.trains for spec in config.models.values()):
        raise ConfigError(
            f"{key}.change trains a model, but no declared model does, so no rows are set aside "
            "for that. Add a trained model under models."
        )
    metric = hypothesis.metric or config.metric
    _check_metric(f"{key}.metric", metric, metrics, (base, step.spec))
    for name in hypothesis.guard:
        _check_metric(f"{key}.guard", name, metrics, (base, step.spec))
    return Plan(
        model=model,
        base=base,
        steps=(step,),
        metric=metric,
        statement=hypothesis.statement,
        guard=hypothesis.guard,
        margin=hypothesis.margin,
    )


def _check_metric(key: str, name: str, metrics: MetricSet, sides: tuple[ModelSpec, ...]) -> None:
    try:
        metric = metrics.get(name)
    except ConfigError as error:
        raise ConfigError(f"{key}: {error}") from None
    if not metric.decides:
        raise ConfigError(f"{key}: {name} is reported, but cannot judge a change. Name another.")
    if metric.needs != "prediction" and not all(map(_gives_scores, sides)):
        raise ConfigError(f"{key}: {name} needs scores on both sides. Name a metric such as f1.")


def _gives_scores(spec: ModelSpec) -> bool:
    return output_of(spec) != "prediction" if spec.trains else spec.score is not None
