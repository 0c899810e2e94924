"""All that the proposing code may know of a model: figures from its training and tuning rows."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from fourfold.config.metrics import Cost, ThresholdRule
from fourfold.config.models import ModelSpec
from fourfold.data.sides import Split
from fourfold.data.table import Table
from fourfold.metrics.aggregate import Aggregate
from fourfold.metrics.metric import Metric
from fourfold.metrics.predictions import Array
from fourfold.metrics.registry import MetricSet
from fourfold.metrics.sweep import Sweep
from fourfold.models.inputs import Inputs
from fourfold.records.diagnosis import Diagnosis, WeakSlice
from fourfold.records.performance import Estimate
from fourfold.resolve import TUNED_FOR


@dataclass(frozen=True, kw_only=True)
class BestThreshold:
    rule: ThresholdRule
    metric: Metric
    threshold: float
    value: float


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """It holds no row and no figure of the test side, so no proposal can depend on them."""

    spec: ModelSpec
    metric: Metric
    """The deciding metric."""
    classes: int
    features: tuple[str, ...]
    texts: tuple[str, ...] = ()
    train_rows: int
    class_rows: tuple[int, ...] = ()
    """The training rows of each class that has any."""
    train: dict[str, Estimate]
    validation: dict[str, Estimate]
    importance: dict[str, float]
    weak_slices: tuple[WeakSlice, ...]
    best_threshold: BestThreshold | None = None


def gather(
    spec: ModelSpec,
    aggregate: Aggregate,
    diagnosis: Diagnosis,
    table: Table,
    split: Split,
    metrics: MetricSet,
    deciding: str,
) -> Evidence:
    metric = metrics.get(deciding)
    is_fixed = isinstance(spec.threshold, float | int)
    sweep = aggregate.sweep if is_fixed else None
    training = split.training()
    sizes = np.bincount(table.label[training]).tolist() if table.classes else []
    return Evidence(
        spec=spec,
        metric=metric,
        classes=len(table.classes),
        class_rows=tuple(math.ceil(rows * spec.train_share) for rows in sizes if rows),
        features=Inputs.of(spec, table).plain,
        texts=tuple(column.name for column in table.columns if column.type == "text"),
        train_rows=round(len(training) * spec.train_share),
        train=aggregate.performance.train,
        validation=aggregate.performance.validation,
        importance=diagnosis.importance,
        weak_slices=diagnosis.weak_slices,
        best_threshold=None if sweep is None else _best_threshold(sweep, metric, metrics),
    )


def _best_threshold(
    frame: pl.LazyFrame, deciding: Metric, metrics: MetricSet
) -> BestThreshold | None:
    """For the deciding metric if it has a best threshold worth having, or else for F1."""

    def column(name: str) -> Array:
        return frame.select(name).collect().to_series().to_numpy()

    if len(thresholds := column("threshold")) < 2:
        return None
    metric = deciding if deciding.name in (*TUNED_FOR, "accuracy") else metrics.get("f1")
    tp, fp = (np.pad(column(name), (0, 1)) for name in ("tp", "fp"))
    sweep = Sweep(thresholds, tp, fp)
    if not (tp[0] and fp[0]):
        return None
    match metric.formula, metrics.cost:
        case None, Cost(fp=float(per_fp), fn=float(per_fn)):
            values = (per_fp * fp + per_fn * sweep.fn)[:-1] / (tp[0] + fp[0])
            best, rule = int(values.argmin()), ThresholdRule.model_validate({"cost": metrics.cost})
        case None, _:
            return None
        case formula, _:
            values = sweep.values(formula)[:-1]
            best, rule = (
                int(values.argmax()),
                ThresholdRule.model_validate({"maximize": metric.name}),
            )
    threshold, value = float(sweep.thresholds[best]), float(values[best])
    return BestThreshold(rule=rule, metric=metric, threshold=threshold, value=value)
