"""The table of metrics, and the set of them that a run reports."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from fourfold.config.metrics import Cost, OwnMetric, ThresholdRule
from fourfold.faults import ConfigError, suggestion
from fourfold.metrics import calibration, counting, ranking, regression
from fourfold.metrics.counting import Basis, Remark
from fourfold.metrics.metric import Formula, Metric
from fourfold.metrics.own import own_metric, source_digest
from fourfold.metrics.ranking import Reader, one_against_rest
from fourfold.records.table import Task

if TYPE_CHECKING:
    from fourfold.config.root import Config

_CLASSES: tuple[Task, ...] = ("binary", "multiclass")
_MANY: tuple[Task, ...] = ("multiclass",)
_NUMBERS: tuple[Task, ...] = ("regression",)


def _of_table(
    name: str,
    meaning: str,
    formula: Formula,
    basis: Basis = counting.all_rows,
    remark: Remark = counting.no_remark,
    tasks: tuple[Task, ...] = _CLASSES,
    lowest: float = 0.0,
) -> Metric:
    read = counting.reader(formula, basis, remark)
    return Metric(
        name=name, meaning=meaning, tasks=tasks, read=read, formula=formula, lowest=lowest
    )


def _of_class(
    name: str,
    meaning: str,
    per_class: Formula,
    basis: Basis,
    remark: Remark,
    macro_remark: Remark = counting.remark_average,
) -> Metric:
    """The positive class's value, or in multiclass the macro average."""
    binary = _of_table(name, meaning, counting.of_positive(per_class), basis, remark)
    macro = counting.reader(counting.macro(per_class), counting.balanced_rows, macro_remark)
    return replace(binary, read=lambda s: macro(s) if s.multiclass else binary.read(s))


def _averages(name: str, per_class: Formula) -> tuple[Metric, Metric]:
    micro = f"The {name} of all classes' counts pooled, which equals accuracy."
    weighted = f"The mean of the classes' {name}, weighted by their sizes."
    return (
        _of_table(f"{name}_micro", micro, counting.accuracy, tasks=_MANY),
        _of_table(f"{name}_weighted", weighted, counting.weighted(per_class), tasks=_MANY),
    )


def _of_ranks(name: str, meaning: str, read: Reader, tasks: tuple[Task, ...] = _MANY) -> Metric:
    read = ranking.per_fold(read)
    return Metric(name=name, meaning=meaning, tasks=tasks, read=read, needs="score", scale="logit")


def _loss(
    name: str, meaning: str, read: Reader, tasks: tuple[Task, ...] = _NUMBERS, **others: Any
) -> Metric:
    loss = Metric(name=name, meaning=meaning, tasks=tasks, read=read, higher_is_better=False)
    return replace(loss, **{"highest": math.inf, "scale": "log", **others})


def _f_score(name: str, meaning: str, beta: float) -> Metric:
    basis = counting.positive_or_flagged_rows
    return _of_class(name, meaning, counting.f_score(beta), basis, counting.remark_f_score)


def _f_beta(beta: float) -> Metric:
    return _f_score("f_beta", "Like F1, with recall counting beta times as much.", beta)


_EXPLAINED: dict[str, Any] = {"higher_is_better": True, "lowest": -math.inf, "highest": 1.0}

# fmt: off
_TABLE = (
    _of_table("accuracy", "The share of rows given the right class.", counting.accuracy),
    _of_table("balanced_accuracy", "The mean of the classes' recalls.",
              counting.balanced_accuracy, counting.balanced_rows, counting.remark_one_class),
    _of_class("precision", "The share of flagged rows that are positive.",
              counting.precision, counting.flagged_rows, counting.remark_precision),
    _of_class("recall", "The share of positive rows that are flagged.",
              counting.recall, counting.positive_rows, counting.remark_recall),
    _of_class("specificity", "The share of negative rows that are not flagged.",
              counting.specificity, counting.negative_rows, counting.remark_specificity,
              counting.remark_one_class),
    _f_score("f1", "Precision and recall in one number, high only when both are.", 1.0),
    _f_beta(1.0),
    _of_table("mcc", "The correlation of predicted and true classes; 0 is chance.",
              counting.mcc, counting.balanced_rows, counting.remark_mcc, lowest=-1.0),
    _of_table("kappa", "Agreement with the labels beyond chance, as a share of the most possible.",
              counting.kappa, counting.balanced_rows, counting.remark_one_class, lowest=-1.0),
    _loss("cost", "The mean cost of errors per row.", counting.cost, ("binary",)),
    _of_ranks("roc_auc", "The chance that a positive row outscores a negative one; 0.5 is chance.",
              one_against_rest(ranking.roc_auc), _CLASSES),
    _of_ranks("average_precision", "The mean precision at each positive row's score.",
              one_against_rest(ranking.average_precision), _CLASSES),
    _loss("log_loss", "How surprising the labels are to the model; sure mistakes cost most.",
          calibration.log_loss, _CLASSES, needs="probability"),
    _loss("brier", "The mean squared error of the probabilities.",
          calibration.brier, _CLASSES, needs="probability", highest=2.0),
    _loss("ece", "The mean gap between probability and outcome, over ten bins of probability.",
          calibration.ece, _CLASSES, needs="probability", highest=1.0, scale="linear"),
    *_averages("precision", counting.precision),
    *_averages("recall", counting.recall),
    *_averages("f1", counting.f_score(1.0)),
    _of_ranks("roc_auc_micro", "The ROC-AUC of all classes' scores pooled.", ranking.roc_auc_micro),
    _of_ranks("roc_auc_weighted", "The mean of the classes' ROC-AUC, weighted by their sizes.",
              one_against_rest(ranking.roc_auc, by_size=True)),
    _of_ranks("roc_auc_ovo", "The mean ROC-AUC over pairs of classes.", ranking.roc_auc_ovo),
    _loss("mae", "How far off a prediction is on average, in the target's units.", regression.mae),
    _loss("mse", "The average squared miss, in which a few big misses count most.", regression.mse),
    _loss("rmse", "The size of a miss in the target's units, with big misses counting most.",
          regression.rmse),
    _loss("mape", "How far off a prediction is on average, as a share of its actual value.",
          regression.mape),
    _loss("wape", "All misses together, as a share of all actual values together.",
          regression.wape),
    _loss("median_ae", "Half of the predictions are off by less than this; outliers do not count.",
          regression.median_ae, scale="linear"),
    _loss("bias", "How much too high the predictions are on average; 0 is best.",
          regression.bias, lowest=-math.inf, scale="linear", decides=False),
    _loss("r2", "The share of variance explained; 0 is as good as the mean.",
          regression.r2, **_EXPLAINED),
    _loss("adjusted_r2", "R², less a penalty for the number of features.",
          regression.adjusted_r2, decides=False, **_EXPLAINED),
)
# fmt: on
METRICS: dict[str, Metric] = {metric.name: metric for metric in _TABLE}


def default_metric(task: Task, has_scores: bool) -> str:
    """The metric that decides when none is named."""
    binary = "roc_auc" if has_scores else "f1"
    return {"binary": binary, "multiclass": "f1", "regression": "rmse"}[task]


@dataclass(frozen=True)
class MetricSet:
    """The metrics of a run. Its fields are all that their values depend on."""

    task: Task
    beta: float | None = None
    cost: Cost | None = None
    own: tuple[tuple[str, OwnMetric, str], ...] = ()
    """Each of the user's metrics: its name, its entry and a digest of its source."""

    @classmethod
    def of(cls, config: "Config") -> "MetricSet":
        assert config.task is not None, "the config is not resolved"
        if taken := sorted(config.metrics.keys() & METRICS.keys()):
            raise ConfigError(f"metrics.{taken[0]}: that is a built-in metric. Use another name.")
        own = tuple((name, m, source_digest(name, m)) for name, m in config.metrics.items())
        rules = [config.threshold, *(spec.threshold for spec in config.models.values())]
        costs = [rule.cost for rule in rules if isinstance(rule, ThresholdRule) and rule.cost]
        return cls(config.task, config.beta, config.cost or next(iter(costs), None), own)

    @cached_property
    def _by_name(self) -> dict[str, Metric]:
        table = METRICS | {"f_beta": _f_beta(self.beta or 1.0)}
        table |= {name: own_metric(name, own) for name, own, _ in self.own}
        return {
            name: metric
            for name, metric in table.items()
            if self.task in metric.tasks and name not in self._unset
        }

    @property
    def _unset(self) -> dict[str, str]:
        """Metrics that need a setting which is absent, each with an example of it."""
        beta = {"f_beta": "beta: 2"} if self.beta is None else {}
        return beta | ({"cost": "cost: {fp: 1, fn: 5}"} if self.cost is None else {})

    def __iter__(self) -> Iterator[Metric]:
        return iter(self._by_name.values())

    def __contains__(self, name: object) -> bool:
        return name in self._by_name

    def get(self, name: str) -> Metric:
        if name in self._by_name:
            return self._by_name[name]
        if name not in METRICS:
            raise ConfigError(f'There is no metric "{name}". {suggestion(name, self._by_name)}')
        if self.task in METRICS[name].tasks:
            raise ConfigError(f'The metric "{name}" needs a setting such as {self._unset[name]}.')
        names = ", ".join(self._by_name)
        raise ConfigError(f'"{name}" is not a metric of a {self.task} task. Choose from {names}.')
