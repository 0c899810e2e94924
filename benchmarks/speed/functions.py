"""The jobs that are timed inside a process, with imports warm on both sides."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from benchmarks.speed import goals
from benchmarks.speed.entrant import Answers
from benchmarks.speed.goals import Line
from benchmarks.speed.terms import RESAMPLES, TIMED_RESAMPLES
from benchmarks.speed.timing import TURNS, Bench, Timing, in_turns


@dataclass(frozen=True)
class Race:
    title: str
    file: str
    ours: str
    peers: dict[str, str]
    goal: float
    """It holds against every peer, and so against the fastest."""
    judge: Callable[[str, Timing, str, Timing, float], Line] = goals.faster
    check: Callable[[Answers, Answers, float], str] = goals.differing
    tolerance: float = 1e-5
    scale: float = 1
    """The peers do this many times less than the job, and their time is extrapolated."""
    ranks_models: bool = False
    """Whether the answers are models' ROC-AUC, and so goals of their own."""
    turns: int = 1
    """How often fourfold and the first peer take turns, since a machine's speed drifts."""

    def __call__(self, bench: Bench) -> Iterator[Line]:
        file = bench.file(self.file)
        own = partial(bench.function, f"benchmarks.speed.ours:{self.ours}", file)
        first, *others = (
            partial(bench.function, f"benchmarks.speed.{entrant}", file, bench.peers)
            for entrant in self.peers.values()
        )
        ours, rival = in_turns(self.turns, own, first)
        for name, peer in zip(self.peers, [rival, *(other() for other in others)], strict=True):
            peer = replace(peer, seconds=peer.seconds * self.scale)
            shown = name if self.scale == 1 else f"{name} (extrapolated)"
            yield replace(
                self.judge(self.title, ours, shown, peer, self.goal),
                disagreement=self.check(ours.answers, peer.answers, self.tolerance),
            )
            if self.ranks_models:
                yield from goals.no_lower(ours.answers, name, peer.answers)


def _loading(title: str, file: str) -> Race:
    plain = {"polars.read_csv": "peer_tables:polars_load"}
    return Race(title, file, "load", plain, 2, judge=goals.within, turns=TURNS)


_SWEEPERS = {
    "rapidstats": "peer_metrics:rapidstats_metrics",
    "polars-ds": "peer_metrics:polars_ds_metrics",
    "scikit-learn": "peer_metrics:sklearn_metrics",
}
RACES = {
    "metrics": Race(
        "Metrics and sweep, 1M rows", "1m.parquet", "metrics", _SWEEPERS, 6, turns=TURNS
    ),
    "metrics-10m": Race("Metrics and sweep, 10M rows", "10m.parquet", "metrics", _SWEEPERS, 6),
    "intervals": Race(
        "Three intervals, 100k rows",
        "100k.parquet",
        "intervals",
        {
            "rapidstats": "peer_metrics:rapidstats_intervals",
            "SciPy": "peer_metrics:scipy_intervals",
        },
        50,
        tolerance=0.002,
        scale=RESAMPLES / TIMED_RESAMPLES,
    ),
    "slices": Race(
        "Metrics of 500 slices, 1M rows",
        "1m.parquet",
        "slices",
        {
            "polars-ds": "peer_metrics:polars_ds_slices",
            "pandas, scikit-learn": "peer_metrics:pandas_slices",
        },
        4,
        turns=TURNS,
    ),
    "search": Race(
        "Slice search, 300k rows",
        "15-features.parquet",
        "search",
        {
            "pysubgroup": "peer_tables:pysubgroup_search",
            "sliceline": "peer_tables:sliceline_search",
        },
        10,
    ),
    "load": _loading("Load a CSV, 1M rows", "20-columns.csv"),
    "load-decimals": _loading("Load long decimals, 1M rows", "decimals.csv"),
    "load-export": _loading("Load dates and quotes, 1M rows", "exported.csv"),
    "load-counts": _loading("Load whole numbers, 1M rows", "counts.csv"),
    "train": Race(
        "Train four models, 327k flights",
        "flights.csv",
        "train",
        {"library defaults": "peer_tables:defaults_train"},
        3,
        check=goals.lower,
        tolerance=0.005,
        ranks_models=True,
    ),
}
