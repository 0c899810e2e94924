"""Made-up tables with every type of column, and short ways to train on them."""

from datetime import datetime, timedelta

import numpy as np

from fourfold.config.models import ModelSpec
from fourfold.data.sides import Split
from fourfold.models.scoring import score
from fourfold.models.spec import check_spec
from fourfold.models.training import train_one, with_folds
from tests.tables import holdout, make_table

KINDS = ("linear", "decision_tree", "random_forest", "xgboost")
TASKS = ("binary", "multiclass", "regression")


def mixed_data(task, rows=300, seed=0):
    random = np.random.default_rng(seed)
    size, plan = random.normal(size=rows), random.choice(["basic", "plus", "pro"], rows)
    is_angry = random.random(rows) < 0.5
    value = 2 * size + 2 * (plan == "pro") + 3 * is_angry + random.normal(size=rows) / 2
    labels = {
        "binary": np.where(value > 2, "yes", "no"),
        "multiclass": np.array(["low", "mid", "top"])[np.digitize(value, [1, 3.5])],
        "regression": value,
    }
    return {
        "size": np.where(random.random(rows) < 0.05, np.nan, size),
        "plan": [None if random.random() < 0.05 else str(one) for one in plan],
        "shop": [f"shop {k}" for k in random.integers(40, size=rows)],
        "*": random.normal(size=rows),
        "day": [datetime(2024, 1, 1) + timedelta(int(k)) for k in random.integers(300, size=rows)],
        "note": [f"I am {'furious' if one else 'calm'} about it" for one in is_angry],
        "label": labels[task],
    }


def mixed(task="binary", rows=300):
    return make_table(mixed_data(task, rows), task=task, text=["note"])


def spec_of(kind, **keys):
    """A class path stands for kind sklearn. Forests are small, to keep the tests quick."""
    if "." in kind:
        return ModelSpec(kind="sklearn", estimator=f"sklearn.{kind}", **keys)
    if kind == "random_forest":
        keys["params"] = {"n_estimators": 15, **keys.get("params", {})}
    return ModelSpec(kind=kind, **keys)


def folded(table, folds=3):
    order = np.arange(table.rows)
    return Split(
        "cv", np.full(table.rows, 2, np.int8), (order % folds).astype(np.int8), order=order
    )


def fit(kind, table, split=None, threads=1, **keys):
    spec = spec_of(kind, **keys)
    check_spec("models.m", spec, table)
    split = split or holdout(table)
    whole, *folds = (train_one(spec, table, split, k, threads) for k in (None, *range(split.folds)))
    return with_folds(whole, folds)


def output(answers):
    return answers.prediction if answers.score is None else answers.score


def scored(kind, table, split=None, threads=1, **keys):
    split = split or holdout(table)
    return output(score(fit(kind, table, split, threads, **keys), table, split, threads))
