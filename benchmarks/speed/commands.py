"""The jobs that are timed as whole commands, from start to exit."""

import json
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.speed import goals
from benchmarks.speed.goals import Line
from benchmarks.speed.timing import FOURFOLD, ROOT, TURNS, Bench, Timing, in_turns, median

ROUNDS = 3
SAME = 1e-9


def _report(bench: Bench, out: Path, *options: str) -> Timing:
    table = bench.file("10-features.csv"), "--target", "label", "--score", "score"
    timing = bench.process(*FOURFOLD, "run", *table, "--out", out, "--json", *options)
    roc_auc = json.loads(timing.output)["models"]["supplied"]["metrics"]["roc_auc"]["value"]
    return replace(timing, answers={"roc_auc": roc_auc})


def _fresh_report(bench: Bench, *options: str) -> Timing:
    return _report(bench, bench.new_folder(), *options)


def _peer_report(bench: Bench, peer: str) -> Timing:
    arguments = peer.lower(), bench.file("10-features.csv"), bench.new_folder()
    timing = bench.process(bench.peers, "-m", "benchmarks.speed.peer_reports", *arguments)
    return replace(timing, answers=json.loads(timing.output.splitlines()[-1]))


def report(bench: Bench) -> Iterator[Line]:
    """The median of the rounds leaves out the one that builds Prefect's database."""
    title = "CSV to report, 1M rows"
    directly, by_prefect = partial(_fresh_report, bench, "--direct"), partial(_fresh_report, bench)
    by_skore = partial(_peer_report, bench, "skore")
    direct, orchestrated, skore = in_turns(TURNS, directly, by_prefect, by_skore)
    peers = {
        "skore": skore,
        "Evidently": _peer_report(bench, "Evidently"),
        "MLflow": _peer_report(bench, "MLflow"),
    }
    for job, ours, peer, goal in (
        (f"{title}, --direct", direct, "skore", 2),
        (f"{title}, --direct", direct, "Evidently", 5),
        (f"{title}, --direct", direct, "MLflow", None),
        (f"{title}, Prefect", orchestrated, "Evidently", 2),
    ):
        disagreement = goals.differing(ours.answers, peers[peer].answers, SAME)
        yield replace(goals.faster(job, ours, peer, peers[peer], goal), disagreement=disagreement)
    yield goals.costs(f"{title}, Prefect", orchestrated, "--direct", direct, 4)
    with bench.serving(ROOT / "configs/ten-rows.yaml"):
        direct, served = in_turns(ROUNDS, directly, by_prefect)
    yield goals.costs(f"{title}, beside serve", served, "--direct", direct, 2)


def rerun(bench: Bench) -> Iterator[Line]:
    """A second run has new work: it is set against the first, which has become the reference."""

    def flights(out: Path) -> Timing:
        config = ROOT / "configs/flights.yaml"
        return bench.process(*FOURFOLD, "run", config, "--direct", "--out", out)

    runs = {"1M rows": lambda out: _report(bench, out, "--direct"), "flights example": flights}
    for name, run in runs.items():
        stores = (bench.new_folder() for _ in range(ROUNDS))
        rounds = [(run(out), run(out), run(out)) for out in stores]
        first, second, third = map(median, zip(*rounds, strict=True))
        yield goals.within(f"Second run, {name}", second, "the first", first, 1 / 3)
        yield goals.within(f"Third run, {name}", third, "the first", first, 1 / 3)


def start(bench: Bench) -> Iterator[Line]:
    (config := bench.folder / "wrong.yaml").write_text("data: {path: a.csv, traget: y}")
    for job, arguments, status, goal in (
        ("--help", ["--help"], 0, 0.3),
        ("Config error", ["run", config], 2, 1),
        ("Config error, --direct", ["run", config, "--direct"], 2, 1),
    ):
        rounds = (bench.process(*FOURFOLD, *arguments, status=status) for _ in range(ROUNDS))
        yield goals.takes(job, median(rounds), goal)
