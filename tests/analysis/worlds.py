"""Tables whose true chances are known, and models that are wrong about them in known ways."""

import numpy as np
import polars as pl

from fourfold.analysis.diagnose import diagnose
from fourfold.config.errors import ErrorsConfig
from fourfold.config.models import ModelSpec
from fourfold.data.sides import TEST, Split
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.registry import METRICS
from fourfold.metrics.scored import Scored


def chance(odds):
    return 1 / (1 + np.exp(-odds))


def world(rows=6000, seed=0):
    """A frame, each row's true log-odds, and labels drawn from them."""
    random = np.random.default_rng(seed)
    frame = pl.DataFrame(
        {
            "x": random.normal(size=rows),
            "z": random.normal(size=rows),
            "shop": random.choice(list("abcd"), rows),
        }
    )
    odds = 1.5 * frame["x"].to_numpy() - 0.5
    return frame, odds, (random.random(rows) < chance(odds)).astype(int)


def unsplit(table):
    return Split("none", np.full(table.rows, TEST, dtype=np.int8))


def scored(table, split, score=None, prediction=None, **more):
    """From outputs for every row of the table."""
    score = None if score is None else np.asarray(score, dtype=float)
    by_threshold = prediction is None and score.ndim == 1
    if prediction is None:
        prediction = (score >= 0.5).astype(int) if by_threshold else score.argmax(axis=1)
    predictions = Predictions(
        task=table.task,
        classes=table.classes,
        label=table.label,
        prediction=np.asarray(prediction),
        score=score,
        weight=table.weight,
        **more,
    )
    return Scored(
        rows=split.scored,
        predictions=predictions.take(split.scored),
        is_test=split.side[split.scored] == TEST if split.held_out else None,
        threshold=0.5 if by_threshold else None,
    )


def specs_of(models):
    """A model that is named after a kind has that kind, and any other is supplied."""
    kinds = ("dummy", "linear", "decision_tree", "random_forest", "xgboost")
    return {
        name: ModelSpec(kind=name) if name in kinds else ModelSpec(kind="supplied", score=name)
        for name in models
    }


def analyse(folder, table, split, models, slices=(), trained=None, **errors):
    """The diagnosis of the first model, and its tables by their stems."""
    metric = METRICS["rmse" if table.task == "regression" else "f1"]
    arguments = (trained, table, split, ErrorsConfig(**errors), slices, metric, folder)
    found = diagnose(next(iter(models)), models, specs_of(models), *arguments)
    return found, {
        path.stem: pl.read_parquet(path, glob=False) for path in folder.glob("*.parquet")
    }
