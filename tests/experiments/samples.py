"""Resolved configs, predictions and trials for the tests of experiments."""

import numpy as np

from fourfold.config.models import ModelSpec
from fourfold.config.root import Config
from fourfold.experiments.changes import Step
from fourfold.experiments.effects import measure
from fourfold.experiments.factors import Plan
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.registry import MetricSet
from fourfold.resolve import resolve
from tests.tables import make_table

TABLE = make_table(
    {
        "age": [20.0, 30, 40, 50],
        "city": ["a", "b", "a", "b"],
        "Income": [1.0, 2, 4, 3],
        "later": [0.0, 1, 2, 2],
        "old": [0.1, 0.9, 0.2, 0.4],
        "new": [0.2, 0.8, 0.1, 0.7],
        "flag": [0, 1, 0, 0],
        "label": [0, 1, 0, 1],
    },
    roles={"later": "ignored", "old": "score", "new": "score", "flag": "prediction"},
)
MODELS = {
    "linear": {"kind": "linear"},
    "tree": {"kind": "decision_tree", "params": {"min_samples_leaf": 3}, "drop": ["city"]},
    "live": {"kind": "supplied", "score": "old"},
}


def resolved(**keys):
    written = {"data": {"path": "table.csv", "target": "label"}, "models": MODELS}
    return resolve(Config.model_validate(written | keys), TABLE)


def decisions(label, prediction, **others):
    label, prediction = np.asarray(label, dtype=np.int8), np.asarray(prediction, dtype=np.int8)
    return Predictions(
        task="binary", classes=("0", "1"), label=label, prediction=prediction, **others
    )


def misses(miss, **others):
    """A regression that is off by this much on each row."""
    label = np.arange(len(miss), dtype=np.float64)
    return Predictions(task="regression", label=label, prediction=label + miss, **others)


def trial(before, after, metric, change=None, **keys):
    """`before` and `after` are predictions, or lists of them for a model that was refitted."""
    before, after = (side if isinstance(side, list) else [side] for side in (before, after))
    base, change = ModelSpec(kind="linear"), change or {"seed": 1}
    step = Step(change=change, factor="f", description="d", spec=base.model_copy(update=change))
    plan = Plan(model="m", base=base, steps=(step,), metric=metric, **keys)
    return measure(plan, before, after, MetricSet(before[0].task), metric)
