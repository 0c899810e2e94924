"""Fills in what a config leaves to the data, and refuses what does not fit the table."""

from typing import Any, get_args

from fourfold.analysis.diagnose import check_errors
from fourfold.checks.codes import check_allow
from fourfold.config.data import DataConfig
from fourfold.config.metrics import Threshold, ThresholdRule
from fourfold.config.models import Kind, ModelSpec
from fourfold.config.root import Config
from fourfold.data.table import Table
from fourfold.faults import ConfigError
from fourfold.metrics.metric import Metric
from fourfold.metrics.registry import MetricSet, default_metric
from fourfold.metrics.thresholds import DEFAULT_THRESHOLD, maximized
from fourfold.models.spec import check_spec, output_of

OUTPUTS = ("prediction", "score", "probability")
"""What a model gives and a metric needs. Each serves for those before it."""
TUNED_FOR = ("f1", "f_beta", "mcc", "kappa", "balanced_accuracy", "cost")
"""At 0.5 these favour whichever model's scores happen to be spread widest. Recall and precision
are not here, since a useless threshold maximizes each."""


def resolve(config: Config, table: Table) -> Config:
    if table.task != "binary":
        _refuse_binary_keys("", config, ("threshold", "sweep", "cost"), table)
    check_allow(config.checks)
    check_errors(config.errors, table)
    for name, spec in config.models.items():
        check_spec(f"models.{name}", spec, table)
    has_scores = table.task == "binary" and all(
        _output(spec) != "prediction" for spec in config.models.values()
    )
    config = config.model_copy(
        update={
            "task": table.task,
            "data": _resolve_data(config.data, table),
            "slices": tuple(_spelt("slices", names, table) for names in config.slices),
            "metric": config.metric or default_metric(table.task, has_scores),
            "baseline": config.baseline or _simplest(config.models),
        }
    )
    config = config.model_copy(update={"metric": _deciding_metric(config)})
    models = {
        name: _filled_in(f"models.{name}", spec, config, table)
        for name, spec in config.models.items()
    }
    thresholds = {spec.threshold for spec in models.values()}
    if config.threshold is not None and thresholds == {None}:
        raise ConfigError(
            "threshold would have no effect: every model gives predictions, which decide the "
            "counts. Remove threshold, or give a model a score and no prediction."
        )
    shared = thresholds.pop() if len(thresholds) == 1 else None
    threshold = shared if config.threshold is None else config.threshold
    # Costs that only one model's rule names still measure the others, wherever that model goes.
    has_costs = isinstance(threshold, ThresholdRule) and threshold.cost
    cost = config.cost if has_costs else MetricSet.of(config).cost
    return config.model_copy(update={"models": models, "threshold": threshold, "cost": cost})


def resolve_model(key: str, spec: ModelSpec, config: Config, table: Table) -> ModelSpec:
    """`config` must have its task and metric; `key` is where the config holds the model."""
    check_spec(key, spec, table)
    return _filled_in(key, spec, config, table)


def _filled_in(key: str, spec: ModelSpec, config: Config, table: Table) -> ModelSpec:
    update: dict[str, Any] = {
        field: _spelt(f"{key}.{field}", getattr(spec, field), table)
        for field in ("drop", "add", "score", "prediction")
        if getattr(spec, field)
    }
    metrics = MetricSet.of(config)
    output = _output(spec) if table.classes else "prediction"
    if table.task != "binary":
        _refuse_binary_keys(f"{key}.", spec, ("threshold",), table)
    elif spec.threshold is None and spec.prediction is None and output != "prediction":
        update["threshold"] = _threshold(spec, output, config, metrics.get(config.metric))
    if spec.threshold is not None and spec.prediction is not None:
        raise ConfigError(
            f'{key}.threshold would have no effect: the predictions in "{spec.prediction}" decide '
            "the counts. To apply a threshold, give the model a score and no prediction."
        )
    spec = spec.model_copy(update=update)
    if isinstance(spec.threshold, ThresholdRule):
        maximized(spec.threshold, metrics)
    if OUTPUTS.index(output) < OUTPUTS.index(needs := metrics.get(config.metric).needs):
        raise ConfigError(
            f"{key} gives no {needs}, so {config.metric} cannot decide. Choose a metric such as f1."
        )
    return spec


def _output(spec: ModelSpec) -> str:
    """Supplied scores count as probabilities here; the metrics see whether they are."""
    if spec.trains:
        return output_of(spec)
    return "prediction" if spec.score is None else "probability"


def _deciding_metric(config: Config) -> str:
    if ":" in config.metric:
        raise ConfigError(
            "metric: say which way your metric improves, and name it: "
            f'metrics: {{mine: {{function: "{config.metric}", better: higher}}}} and metric: mine.'
        )
    metric = MetricSet.of(config).get(config.metric)
    if not metric.decides:
        raise ConfigError(f"metric: {metric.name} is reported, but cannot choose a model.")
    return metric.name


def _threshold(spec: ModelSpec, output: str, config: Config, deciding: Metric) -> Threshold:
    if config.threshold is not None:
        return config.threshold
    is_own = deciding.own and deciding.needs == "prediction"
    if spec.trains and (is_own or deciding.name in TUNED_FOR):
        return ThresholdRule.model_validate({"maximize": deciding.name})
    # Decision scores, such as a support vector machine's, divide the classes at 0.
    return 0.0 if output == "score" else DEFAULT_THRESHOLD


def _simplest(models: dict[str, ModelSpec]) -> str:
    dummy, *others = get_args(Kind)
    return min(models, key=lambda name: [*others, dummy].index(models[name].kind))


def _resolve_data(data: DataConfig, table: Table) -> DataConfig:
    update = {
        field: _spelt(f"data.{field}", getattr(data, field), table)
        for field in ("target", "id", "group", "time", "weight", "text", "drop")
        if getattr(data, field)
    }
    if table.task == "binary":
        update["positive"] = table.classes[1]
    return data.model_copy(update=update)


def _spelt(key: str, names: Any, table: Table) -> Any:
    """One name, or a tuple or mapping of them, as the table spells them."""
    if isinstance(names, tuple):
        return tuple(_spelt(key, name, table) for name in names)
    if isinstance(names, dict):
        return {label: _spelt(key, name, table) for label, name in names.items()}
    try:
        return table.column(names).name
    except ConfigError as error:
        raise ConfigError(f"{key}: {error}") from None


def _refuse_binary_keys(prefix: str, section: object, keys: tuple[str, ...], table: Table) -> None:
    for key in keys:
        if getattr(section, key) is not None:
            raise ConfigError(f"{prefix}{key} is for two classes, but the task is {table.task}.")
