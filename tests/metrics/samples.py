"""Random predictions for each task."""

import numpy as np

from fourfold.config.metrics import Cost
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.registry import MetricSet

TASKS = ("binary", "multiclass", "regression")
EVERY = [(task, m) for task in TASKS for m in MetricSet(task, 2.0, Cost(fp=1, fn=5))]
IDS = [f"{task}-{metric.name}" for task, metric in EVERY]


def sample(task, rows=120, seed=0, weighted=False, tied=False):
    random = np.random.default_rng(seed)
    weight = random.uniform(0.2, 3, rows) if weighted else None
    if task == "regression":
        label = random.uniform(1, 9, rows)
        guess = label + random.normal(size=rows)
        prediction, label = (guess.round(), label.round()) if tied else (guess, label)
        return Predictions(task=task, label=label, prediction=prediction, weight=weight, features=3)
    classes = ("a", "b") if task == "binary" else ("a", "b", "c", "d")
    label = random.integers(len(classes), size=rows)
    raw = np.exp(random.normal(size=(rows, len(classes))) + np.eye(len(classes))[label])
    raw = np.ceil(raw) if tied else raw
    score = raw / raw.sum(axis=1, keepdims=True)
    common = {"task": task, "classes": classes, "label": label, "weight": weight}
    if task == "multiclass":
        return Predictions(**common, score=score, prediction=score.argmax(axis=1))
    return Predictions(
        **common,
        score=score[:, 1],
        prediction=(score[:, 1] >= 0.5).astype(int),
        cost_fp=random.uniform(size=rows),
        cost_fn=random.uniform(size=rows) * 5,
    )


def binary(label, score, **others):
    score = np.asarray(score)
    prediction = (score >= 0.5).astype(int)
    return Predictions(
        task="binary", label=np.asarray(label), score=score, prediction=prediction, **others
    )
