"""The figures of one set of rows: every metric, the counts, the classes and the calibration."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from fourfold.metrics.calibration import BINS, claims
from fourfold.metrics.estimate import counts_on, estimate_on, estimates_on
from fourfold.metrics.metric import Metric
from fourfold.metrics.own import OwnMetricError
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.registry import METRICS
from fourfold.metrics.sample import Sample
from fourfold.records.performance import ClassPerformance, Estimate, Performance, ReliabilityBin

PER_CLASS = ("precision", "recall", "f1", "f_beta", "roc_auc")
_MOST_CLASSES_IN_FULL = 20


def estimates(
    sample: Sample, metrics: Iterable[Metric], intervals: bool = True
) -> dict[str, Estimate]:
    # The sample keeps its ranks, so taking those metrics last lowers the peak of memory.
    in_turn = sorted(metrics, key=lambda metric: metric.needs == "score")
    found = {metric.name: estimate_on(sample, metric, intervals) for metric in in_turn}
    return {metric.name: found[metric.name] for metric in metrics}


def side_estimates(sample: Sample, metric: Metric, intervals: bool = True) -> list[Estimate]:
    """For slices and training rows, where a user's metric is not resampled and may fail."""
    if not metric.own:
        return estimates_on(sample, metric, intervals)

    def one(at: slice) -> Estimate:
        try:
            return estimate_on(Sample(sample.predictions.take(at)), metric, interval=False)
        except OwnMetricError as error:
            return Estimate(None, note=str(error).splitlines()[0])

    return [one(at) for at in sample.segments.slices]


def performance_of(sample: Sample, metrics: Iterable[Metric], intervals: bool) -> Performance:
    found = Performance(metrics=estimates(sample, metrics, intervals))
    if sample.predictions.task == "binary":
        return replace(found, counts=counts_on(sample)[0])
    if sample.multiclass:
        classes = per_class(sample, metrics, intervals)
        return replace(found, confusion=_confusion(sample), per_class=classes)
    return found


def per_class(
    sample: Sample, metrics: Iterable[Metric], intervals: bool = True
) -> dict[str, ClassPerformance]:
    """Each class that some row has or is given."""
    chosen, found = [metric for metric in metrics if metric.name in PER_CLASS], {}
    for k in np.flatnonzero(sample.margins.actual + sample.margins.flagged).tolist():
        one = sample.by_class.get(k) or sample.against_rest(k)
        found[sample.predictions.classes[k]] = ClassPerformance(
            rows=int(np.count_nonzero(one.positive)), metrics=estimates(one, chosen, intervals)
        )
    return found


def _confusion(sample: Sample) -> dict[str, dict[str, int | float]]:
    classes = sample.predictions.classes
    full = len(classes) <= _MOST_CLASSES_IN_FULL
    return {
        true: {given: n for given, n in zip(classes, row, strict=True) if n or full}
        for true, row in zip(classes, sample.confusion.mass[..., 0].tolist(), strict=True)
    }


def reliability(sample: Sample) -> tuple[ReliabilityBin, ...]:
    """The bins of probability that have rows."""
    if not sample.rows or not sample.probabilities:
        return ()
    claimed, happened, bins = claims(sample)
    p = sample.predictions
    # A bin's observed share is the accuracy of always saying that the claim comes true.
    outcomes = Predictions(
        task="binary",
        label=happened.view(np.int8),
        prediction=np.broadcast_to(np.int8(1), sample.rows),
        score=claimed,
        weight=p.weight,
        cluster=p.cluster,
        fold=p.fold,
    )
    parts = ((k, Sample(outcomes.take(np.flatnonzero(bins == k)))) for k in range(BINS))
    return tuple(
        ReliabilityBin(
            start=k / BINS,
            end=(k + 1) / BINS,
            rows=part.rows,
            predicted=part.mean(part.score).item(),
            observed=estimate_on(part, METRICS["accuracy"]),
        )
        for k, part in parts
        if part.rows
    )
