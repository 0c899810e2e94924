"""The peers' side of the jobs on metrics. Each imports only its own library."""

from pathlib import Path
from typing import Any

import polars as pl

from benchmarks.speed.entrant import Answers, Work
from benchmarks.speed.terms import BINARY, BOUNDED, PER_SLICE, THRESHOLD, TIMED_RESAMPLES


def _arrays(path: Path) -> tuple[Any, Any]:
    frame = pl.read_parquet(path)
    return frame["label"].to_numpy(), frame["score"].to_numpy()


def _bounds(found: list[tuple[float, float]]) -> Answers:
    named = zip(BOUNDED, found, strict=True)
    return {
        f"{n} {end}": v for n, ends in named for end, v in zip(("low", "high"), ends, strict=True)
    }


def rapidstats_metrics(path: Path) -> Work:
    from rapidstats import metrics

    label, score = _arrays(path)

    def work() -> Answers:
        matrix = metrics.confusion_matrix(label, score >= THRESHOLD)
        sweep = metrics.confusion_matrix_at_thresholds(label, score, metrics=["tp", "fp"])
        return {
            "roc_auc": metrics.roc_auc(label, score),
            "average_precision": metrics.average_precision(label, score),
            "precision": matrix.precision,
            "recall": matrix.tpr,
            "f1": matrix.fbeta,
            "thresholds": sweep.height / 2,
        }

    return work


def polars_ds_metrics(path: Path) -> Work:
    import polars_ds

    frame = pl.read_parquet(path).lazy()

    def work() -> Answers:
        found, sweep = pl.collect_all(
            frame.select(found=query).unnest("found")
            for query in (
                polars_ds.query_binary_metrics("label", "score", THRESHOLD),
                polars_ds.query_tpr_fpr("label", "score"),
            )
        )
        return _renamed(found).select(BINARY).row(0, named=True) | {"thresholds": sweep.height}

    return work


def _renamed(found: pl.DataFrame) -> pl.DataFrame:
    return found.rename({"f": "f1", "avg_precision": "average_precision"}, strict=False)


def _at_threshold(label: Any, score: Any) -> Answers:
    from sklearn import metrics

    found = metrics.precision_recall_fscore_support(label, score >= THRESHOLD, average="binary")
    counted = dict(zip(("precision", "recall", "f1"), found, strict=False))
    return counted | {"roc_auc": metrics.roc_auc_score(label, score)}


def sklearn_metrics(path: Path) -> Work:
    from sklearn import metrics

    label, score = _arrays(path)

    def work() -> Answers:
        precision, recall, thresholds = metrics.precision_recall_curve(label, score)
        # From the curve, which spares average_precision_score a sort of its own.
        average = (recall[:-1] - recall[1:]) @ precision[:-1]
        ranked = {"average_precision": average, "thresholds": len(thresholds)}
        return _at_threshold(label, score) | ranked

    return work


def rapidstats_intervals(path: Path) -> Work:
    import rapidstats

    label, score = _arrays(path)

    def work() -> Answers:
        bootstrap = rapidstats.Bootstrap(TIMED_RESAMPLES, seed=0)
        found = (
            bootstrap.roc_auc(label, score),
            bootstrap.confusion_matrix(label, score >= THRESHOLD).fbeta,
            bootstrap.average_precision(label, score),
        )
        return _bounds([(low, high) for low, _, high in found])

    return work


def scipy_intervals(path: Path) -> Work:
    from scipy import stats
    from sklearn import metrics

    def statistic(label: Any, score: Any) -> tuple[float, float, float]:
        return (
            metrics.roc_auc_score(label, score),
            metrics.f1_score(label, score >= THRESHOLD),
            metrics.average_precision_score(label, score),
        )

    arrays = _arrays(path)

    def work() -> Answers:
        found = stats.bootstrap(
            arrays, statistic, n_resamples=TIMED_RESAMPLES, paired=True, method="percentile", rng=0
        )
        return _bounds(list(zip(*found.confidence_interval, strict=True)))

    return work


def polars_ds_slices(path: Path) -> Work:
    import polars_ds

    frame = pl.read_parquet(path)

    def work() -> Answers:
        query = polars_ds.query_binary_metrics("label", "score", THRESHOLD)
        found = frame.group_by("slice").agg(found=query).unnest("found")
        return _renamed(found).select(PER_SLICE).mean().row(0, named=True)

    return work


def pandas_slices(path: Path) -> Work:
    import pandas as pd
    import sklearn.metrics  # noqa: F401

    groups = pd.read_parquet(path).groupby("slice")
    return lambda: dict(pd.DataFrame(_at_threshold(g.label, g.score) for _, g in groups).mean())
