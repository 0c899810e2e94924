"""Fills in what a config leaves to the data, and refuses what does not fit the table."""

from typing import Any, get_args

from fourfold.config.data import DataConfig
from fourfold.config.metrics import Threshold, ThresholdRule
from fourfold.config.models import Kind, ModelSpec
from fourfold.config.root import Config
from fourfold.data import sql_expression
from fourfold.data.table import Table
from fourfold.faults import ConfigError
from fourfold.metrics.registry import MetricSet
from fourfold.models.spec import check_spec

DEFAULT_METRICS = {"binary": "roc_auc", "multiclass": "f1", "regression": "rmse"}
DEFAULT_THRESHOLD = 0.5
TUNED_FOR = ("f1", "f_beta", "mcc", "kappa", "balanced_accuracy", "cost")
"""At 0.5 these favour whichever model's scores happen to be spread widest. Recall and precision
are not here, since a useless threshold maximizes each."""


def resolve(config: Config, table: Table) -> Config:
    if table.task != "binary":
        _refuse_binary_keys("", config, ("threshold", "sweep", "cost"), table)
    for name, condition in config.errors.categories.items():
        sql_expression.columns_in(condition, table, f"errors.categories.{name}")
    config = config.model_copy(
        update={
            "task": table.task,
            "data": _resolve_data(config.data, table),
            "slices": tuple(_spelt("slices", names, table) for names in config.slices),
            "metric": config.metric or _default_metric(config, table),
            "baseline": config.baseline or _simplest(config.models),
        }
    )
    config = config.model_copy(update={"metric": _deciding_metric(config)})
    models = {
        name: resolve_model(f"models.{name}", spec, config, table)
        for name, spec in config.models.items()
    }
    thresholds = {spec.threshold for spec in models.values()}
    shared = thresholds.pop() if len(thresholds) == 1 else None
    threshold = shared if config.threshold is None else config.threshold
    return config.model_copy(update={"models": models, "threshold": threshold})


def resolve_model(key: str, spec: ModelSpec, config: Config, table: Table) -> ModelSpec:
    """`config` must have its task and metric; `key` is where the config holds the model."""
    update: dict[str, Any] = {
        field: _spelt(f"{key}.{field}", getattr(spec, field), table)
        for field in ("drop", "add", "score", "prediction")
        if getattr(spec, field)
    }
    if table.task != "binary":
        _refuse_binary_keys(f"{key}.", spec, ("threshold",), table)
    elif spec.prediction is None and spec.threshold is None:
        update["threshold"] = _threshold(spec, config)
    spec = spec.model_copy(update=update)
    check_spec(key, spec, table)
    if not _has_scores(spec) and MetricSet.of(config).get(config.metric).needs != "prediction":
        raise ConfigError(
            f"{key} has no score, so {config.metric} cannot decide. "
            "Name its score column, or choose a metric such as f1."
        )
    return spec


def _has_scores(spec: ModelSpec) -> bool:
    return spec.trains or spec.score is not None


def _default_metric(config: Config, table: Table) -> str:
    if table.task == "binary" and not all(map(_has_scores, config.models.values())):
        return "f1"
    return DEFAULT_METRICS[table.task]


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


def _threshold(spec: ModelSpec, config: Config) -> Threshold:
    if config.threshold is not None:
        return config.threshold
    if spec.trains and config.metric in TUNED_FOR:
        by_cost = config.metric == "cost"
        return ThresholdRule(cost=config.cost) if by_cost else ThresholdRule(maximize=config.metric)
    return DEFAULT_THRESHOLD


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
