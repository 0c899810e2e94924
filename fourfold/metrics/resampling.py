"""The bootstrap, for a user's metric, which cannot say how far each row moves it."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold.metrics.metric import Metric, read
from fourfold.metrics.own import OwnMetricError
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.sample import Sample
from fourfold.stats import bootstrap
from fourfold.stats.variance import Spread, overlap_factor

_FEW_RESAMPLES = "No interval: the metric has no value on most resamples."


def resampled(samples: Sequence[Sample], metric: Metric) -> tuple[Array, Spread | None, str | None]:
    """The metric's deviations on resamples, their spread and a note; of two samples, for b - a."""
    first = samples[0]
    columns = [first.predictions.label, first.weight]
    columns += [a for s in samples for a in (s.predictions.prediction, s.predictions.score)]
    prints = bootstrap.fingerprints(column for column in columns if column is not None)
    plain = [replace(sample.predictions, cluster=None, fold=None) for sample in samples]
    draws = []
    for rows in bootstrap.resamples(prints, first.clusters):
        *before, after = (_value(predictions.take(rows), metric) for predictions in plain)
        draws.append(after - sum(before))
    finite = np.array([draw for draw in draws if math.isfinite(draw)])
    if 2 * len(finite) < len(draws):
        return finite, None, _FEW_RESAMPLES
    share = bootstrap.drawn_share(first.rows, first.clusters)
    factor, freedom = share, None
    if first.clusters is not None:
        factor *= first.clusters.count.item() / (first.clusters.count.item() - 1)
        freedom = max(first.clusters.effective.item() - 1, 1.0)
    if first.folds is not None and first.folds.count > 1:
        factor *= overlap_factor(first.folds.count).item()
        freedom = first.folds.count.item() - 1.0
    deviations = (finite - np.median(finite)) * math.sqrt(factor)
    note = (
        f"The interval is scaled from resamples of about {share * first.rows:,.0f} "
        f"of the {first.rows:,} rows."
    )
    return deviations, Spread(float(deviations.var(ddof=1)), freedom), note if share < 1 else None


def _value(predictions: Predictions, metric: Metric) -> float:
    try:
        return float(read(Sample(predictions), metric).value[0])
    except OwnMetricError:
        return math.nan
