"""How often verdicts are wrong, on invented data where the truth is known.

    python benchmarks/verdicts.py [--runs 100]

Each run draws a new table, trains with fourfold's own code, and judges each hypothesis alone, so
that Holm's method gives no help. Exits with status 1 if a rate misses its goal by more than the
simulation's own sampling error.
"""

import argparse
import functools
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from fourfold.config.models import ModelSpec
from fourfold.config.reading import read_config
from fourfold.data.load import Wanted, load
from fourfold.data.source import open_source
from fourfold.data.split import split
from fourfold.experiments.effects import measure
from fourfold.experiments.factors import plan
from fourfold.experiments.verdicts import judge
from fourfold.metrics.decide import decide
from fourfold.metrics.paired import paired
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.registry import MetricSet
from fourfold.models.scoring import score
from fourfold.models.training import train
from fourfold.records.experiments import Experiment
from fourfold.records.performance import SIGNIFICANCE
from fourfold.resolve import resolve
from fourfold.stats.intervals import wilson
from fourfold.stats.refits import other_seeds

TRAIN_ROWS, VALIDATION_ROWS = 4_000, 200
TEST_ROWS = (5_000, 40_000)
HINTS = {5_000: 0.475, 40_000: 0.355}
"""How closely an added column follows a hidden cause of the label. Each is set so that the gain
at that size is about three standard errors beyond the margin; the table shows what it came to."""
MOST_FALSE, LEAST_POWER = 0.05, 0.80

USELESS = {
    f"{kind}, {name}": {"model": kind, "change": change}
    for kind in ("xgboost", "decision_tree")
    for name, change in (("another seed", {"seed": 1}), ("drop a noise column", {"drop": "noise"}))
}
REAL = {rows: f"xgboost, add a useful column ({rows})" for rows in TEST_ROWS}
SETTINGS = {
    "data.target": "label",
    "data.drop": [f"hint_{rows}" for rows in TEST_ROWS],
    "split.column": "side",
    "models": {
        # Fewer rounds than the default: quicker, and the seeds differ more.
        "xgboost": {"kind": "xgboost", "params": {"learning_rate": 0.2}},
        "decision_tree": {"kind": "decision_tree"},
    },
    "hypotheses": USELESS
    | {name: {"model": "xgboost", "change": {"add": f"hint_{n}"}} for n, name in REAL.items()},
}


def invent(seed: int) -> pl.DataFrame:
    random = np.random.default_rng(seed)
    sides = np.repeat(["train", "validation", "test"], [TRAIN_ROWS, VALIDATION_ROWS, TEST_ROWS[-1]])
    a, b, c, d, noise, hidden, blur = random.normal(size=(7, len(sides)))
    weak = {f"weak_{k}": random.normal(size=len(sides)) for k in range(4)}
    logit = a + np.abs(b) + 0.8 * c * (d > 0) + 0.3 * sum(weak.values()) + hidden - 1.6
    label = (random.logistic(size=len(sides)) < logit).astype(int)
    hints = {f"hint_{n}": r * hidden + (1 - r**2) ** 0.5 * blur for n, r in HINTS.items()}
    columns = {"a": a, "b": b, "c": c, "d": d, "noise": noise, **weak, **hints}
    return pl.DataFrame({**columns, "side": sides, "label": label})


def one_run(seed: int, path: Path) -> Iterator[tuple[str, int, Experiment, bool]]:
    """Each hypothesis at each size, and whether a paired test alone would have called it a gain."""
    invent(seed).write_parquet(path)
    config = read_config(None, {"data.path": str(path), **SETTINGS})
    table = load(open_source(config.data), Wanted.of(config))
    config = resolve(config, table)
    sides, metrics = split(table, config.split, trains=True), MetricSet.of(config)

    @functools.cache
    def fits(written: str) -> list[Predictions]:
        spec = ModelSpec.model_validate_json(written)
        specs = [spec.model_copy(update={"seed": s}) for s in (spec.seed, *other_seeds(spec.seed))]
        answers = (score(train(one, table, sides, 1), table, sides) for one in specs)
        return [decide(one, table, sides, spec.threshold, metrics).judged for one in answers]

    for name, one in plan(config, table).items():
        for rows in (n for n in TEST_ROWS if name in USELESS or name == REAL[n]):
            before, after = (
                [fit.take(np.arange(rows)) for fit in fits(spec.model_dump_json())]
                for spec in (one.base, one.spec)
            )
            judged = judge({name: measure(one, before, after, metrics, config.metric)})[name]
            alone = paired(before[0], after[0], metrics.get(config.metric))
            yield name, rows, judged, alone.p_value < SIGNIFICANCE and alone.b > alone.a


def report(found: dict[tuple[str, int], list[tuple[Experiment, bool]]]) -> bool:
    print("| Change | Test rows | Mean gain | Supported | Refuted | Paired test alone | Goal |")
    print("|---|--:|--:|--:|--:|--:|---|")
    met, notes = True, []
    for (name, rows), results in found.items():
        judged, runs = [one for one, _ in results], len(results)
        verdicts = [one.verdict for one in judged]
        counts = [verdicts.count(verdict) for verdict in ("supported", "refuted")]
        low, high = wilson(counts[0], runs)
        is_met = low <= MOST_FALSE if name in USELESS else high >= LEAST_POWER
        goal = f"at most {MOST_FALSE:.0%}" if name in USELESS else f"at least {LEAST_POWER:.0%}"
        shares = [f"{count / runs:.0%}" for count in (*counts, sum(naive for _, naive in results))]
        cells = [
            name.partition(" (")[0],
            f"{rows:,}",
            f"{statistics.mean(one.difference.value for one in judged):+z.4f}",
            *shares,
            goal + ("" if is_met else ": MISSED"),
        ]
        print(f"| {' | '.join(cells)} |")
        met &= is_met
        if name not in USELESS:
            notes.append(f"At {rows:,} rows {_size_of_gain(judged)}.")
    print("", *notes, sep="\n")
    return met


def _size_of_gain(judged: list[Experiment]) -> str:
    gains = [one.difference.value for one in judged]
    beyond = statistics.mean(gains) - statistics.mean(one.margin for one in judged)
    error = statistics.mean(one.standard_error for one in judged)
    return (
        f"the mean gain lay beyond the margin by {beyond / error:.1f} reported standard errors, "
        f"or {beyond / statistics.stdev(gains):.1f} standard deviations between runs"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=100)
    found = defaultdict(list)
    with TemporaryDirectory() as folder:
        for seed in range(max(2, parser.parse_args().runs)):
            for name, rows, judged, naive in one_run(seed, Path(folder) / "table.parquet"):
                found[name, rows].append((judged, naive))
    sys.exit(0 if report(found) else 1)


if __name__ == "__main__":
    main()
