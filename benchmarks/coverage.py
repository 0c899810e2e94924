"""How often the 95% intervals hold the true value.

    python benchmarks/coverage.py [--trials 2000] [--task binary]

Prints Markdown tables. The truth is each metric's value on millions of rows from the same process.
Exits with 1 if an interval of a binary task covers outside 93 to 98% where it is meant to hold.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import expit, logit, ndtri, softmax

from fourfold.config.metrics import Cost
from fourfold.metrics.decide import classes_by
from fourfold.metrics.estimate import estimate_on
from fourfold.metrics.paired import paired
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.registry import MetricSet
from fourfold.metrics.sample import Sample
from fourfold.records.performance import Estimate

POPULATION = 4_000_000
TARGET = (93.0, 98.0)
PAIRED = ("accuracy", "recall", "f1", "roc_auc", "average_precision", "log_loss", "rmse", "mae")
REPEATS = ("precision_micro", "recall_micro", "f1_micro", "recall_weighted", "mse", "adjusted_r2")
"""Each has another metric's interval, rescaled at most."""


@dataclass(frozen=True)
class Design:
    name: str
    rows: int
    prevalence: float = 0.5
    weighted: bool = False
    group_size: int = 1
    held_to_target: bool = True


@dataclass(frozen=True)
class Draw:
    """What the tasks share: a hidden trait, two models' noise, weights and groups."""

    trait: Array
    noises: tuple[Array, Array]
    weight: Array | None
    cluster: Array | None


def draw(random: Generator, design: Design, rows: int, columns: int = 1) -> Draw:
    cluster = None
    if design.group_size > 1:
        groups = rows // design.group_size
        cluster = np.repeat(np.arange(groups), 1 + random.poisson(design.group_size - 1, groups))
        rows = len(cluster)

    def normal() -> Array:
        """In groups, half of the variance is the group's."""
        own = random.normal(size=(rows, columns))
        if cluster is not None:
            own = (own + random.normal(size=(cluster[-1] + 1, columns))[cluster]) / np.sqrt(2)
        return own if columns > 1 else own[:, 0]

    trait, first, other = normal(), normal(), normal()
    # Heavier rows score higher, so that an interval which ignored weights would miss.
    tilt = first if columns == 1 else first[:, 0]
    weight = np.exp(0.2 * tilt + 0.6 * random.normal(size=rows)) if design.weighted else None
    return Draw(trait, (first, 0.7 * first + 0.6 * other), weight, cluster)


def binary(random: Generator, design: Design, rows: int) -> Iterator[Predictions]:
    """ROC-AUC is about 0.85, and the probabilities are too high and too sure."""
    d = draw(random, design, rows)
    label = (d.trait < ndtri(design.prevalence)).astype(np.int8)
    prior = logit(design.prevalence)
    for noise in d.noises:
        score = expit(prior + 0.7 + 2 * (1.5 * label + noise - 0.75))
        prediction = classes_by(score, min(0.5, 5 * design.prevalence))
        yield Predictions(
            task="binary", label=label, prediction=prediction, score=score, weight=d.weight,
            cluster=d.cluster, cost_fp=np.ones(len(label)), cost_fn=np.full(len(label), 5.0),
        )  # fmt: skip


def multiclass(random: Generator, design: Design, rows: int) -> Iterator[Predictions]:
    classes = ("a", "b", "c", "d")
    d = draw(random, design, rows, len(classes))
    label = (d.trait + np.linspace(0.8, 0, len(classes))).argmax(axis=1)
    for noise in d.noises:
        score = softmax(2.5 * (1.5 * np.eye(len(classes))[label] + noise), axis=1)
        yield Predictions(
            task="multiclass", classes=classes, label=label, prediction=score.argmax(axis=1),
            score=score, weight=d.weight, cluster=d.cluster,
        )  # fmt: skip


def regression(random: Generator, design: Design, rows: int) -> Iterator[Predictions]:
    """Skewed values, with errors in proportion to them."""
    d = draw(random, design, rows)
    actual = 100 * np.exp(0.4 * d.trait)
    for noise in d.noises:
        prediction = actual * (1.02 + 0.2 * noise)
        yield Predictions(
            task="regression", label=actual, prediction=prediction, weight=d.weight,
            cluster=d.cluster,
        )  # fmt: skip


Process = Callable[[Generator, Design, int], Iterator[Predictions]]
WEIGHTED = Design("weighted", 2000, 0.3, weighted=True)
GROUPED = Design("200 groups", 2000, 0.3, group_size=10)
FEW_GROUPS = Design("20 groups", 2000, 0.3, group_size=100, held_to_target=False)
STUDIES: dict[Process, tuple[Design, ...]] = {
    binary: (
        Design("balanced", 1000),
        Design("200 positives", 10_000, 0.02),
        WEIGHTED,
        GROUPED,
        FEW_GROUPS,
        Design("20 positives", 1000, 0.02, held_to_target=False),
    ),
    multiclass: (Design("plain", 1000), WEIGHTED, GROUPED, FEW_GROUPS),
    regression: (Design("plain", 1000), WEIGHTED, GROUPED, FEW_GROUPS),
}


def figures(a: Predictions, b: Predictions, intervals: bool) -> dict[str, Estimate]:
    every = MetricSet(a.task, cost=Cost(fp=1, fn=5))
    metrics = [metric for metric in every if metric.name not in REPEATS]
    first, second = Sample(a), Sample(b)
    found = {metric.name: estimate_on(first, metric, intervals) for metric in metrics}
    for metric in metrics:
        if metric.name in PAIRED and intervals:
            found[f"{metric.name}, b - a"] = paired(a, b, metric).difference
        elif metric.name in PAIRED:
            values = estimate_on(second, metric, False).value, found[metric.name].value
            found[f"{metric.name}, b - a"] = Estimate(np.subtract(*values))
    return found


def coverage(
    process: Process, design: Design, trials: int, population: int = POPULATION
) -> dict[str, float]:
    """The percentage of trials whose interval holds the truth. No interval counts as a miss."""
    random = np.random.default_rng(0)
    truth = figures(*process(random, design, population), intervals=False)
    hits: dict[str, int] = defaultdict(int)
    for _ in range(trials):
        for name, one in figures(*process(random, design, design.rows), intervals=True).items():
            hits[name] += one.low is not None and one.low <= truth[name].value <= one.high
    return {name: 100 * count / trials for name, count in hits.items()}


def main() -> int:
    parser = argparse.ArgumentParser(description="How often the 95% intervals hold the truth.")
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--task", choices=[process.__name__ for process in STUDIES])
    options, outside = parser.parse_args(), []
    for process, designs in STUDIES.items():
        if options.task not in (None, process.__name__):
            continue
        columns = {design: coverage(process, design, options.trials) for design in designs}
        print(f"| {process.__name__.capitalize()} |", *(f"{design.name} |" for design in designs))
        print("|---|" + "--:|" * len(designs))
        for name in columns[designs[0]]:
            print(f"| {name} |", *(f"{column[name]:.1f} |" for column in columns.values()))
        print(flush=True)
        outside += [
            f"{name} ({design.name})"
            for design, column in columns.items()
            for name, share in column.items()
            if process is binary and design.held_to_target and not TARGET[0] <= share <= TARGET[1]
        ]
    if outside:
        print("Outside 93 to 98%:", ", ".join(outside), file=sys.stderr)
    return int(bool(outside))


if __name__ == "__main__":
    sys.exit(main())
