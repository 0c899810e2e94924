"""fourfold's side of the jobs that are timed inside a process."""

from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import fourfold
from benchmarks.speed.entrant import Answers, Work
from benchmarks.speed.terms import BINARY, BOUNDED, KINDS, PER_SLICE, PLANTED
from fourfold.config.reading import read_config
from fourfold.data import load as loading
from fourfold.data.source import open_source


def metrics(path: Path) -> Work:
    frame = pl.read_parquet(path)
    label, score = frame["label"].to_numpy(), frame["score"].to_numpy()

    def work() -> Answers:
        found = fourfold.measure(label, score, metrics=BINARY, intervals=False)
        return {name: found[name].value for name in BINARY} | {"thresholds": found.sweep.height}

    return work


def intervals(path: Path) -> Work:
    frame = pl.read_parquet(path)
    label, score = frame["label"].to_numpy(), frame["score"].to_numpy()

    def work() -> Answers:
        found = fourfold.measure(label, score, metrics=BOUNDED)
        return {f"{n} {end}": getattr(found[n], end) for n in BOUNDED for end in ("low", "high")}

    return work


def slices(path: Path) -> Work:
    frame = pl.read_parquet(path)

    def work() -> Answers:
        found = fourfold.measure(
            frame["label"],
            frame["score"],
            metrics=PER_SLICE,
            slices=frame["slice"],
            intervals=False,
        )
        return {name: found.slices.filter(metric=name)["value"].mean() for name in PER_SLICE}

    return work


def search(path: Path) -> Work:
    frame = pl.read_parquet(path)
    features = frame.drop("label", "score")

    def work() -> Answers:
        found = fourfold.find_slices(features, frame["label"], frame["score"])
        return {"finds the planted slice": set(found[0].columns) == PLANTED}

    return work


def load(path: Path) -> Work:
    config = read_config(None, {"data.path": str(path), "data.target": "label"})

    def work() -> Answers:
        table = loading.load(open_source(config.data), loading.Wanted.of(config))
        frame = table.frame.collect()
        return {"rows": frame.height, "sum": frame[table.column("x0").key].sum()}

    return work


def train(path: Path) -> Work:
    """The run's own stages, with their checks and their cache, up to the scores."""
    from fourfold.flows.chain import check_data
    from fourfold.flows.fitting import score_each, train_each
    from fourfold.flows.stages import direct_stages
    from fourfold.store.workspace import open_workspace
    from fourfold.tasks.bundles import Rows

    for library in ("fourfold.checks.suite", "sklearn.ensemble", "sklearn.linear_model", "xgboost"):
        import_module(library)
    # The slowest first, as in a run.
    models = {kind: {"kind": kind} for kind in reversed(KINDS)}
    settings = {"data.target": "late", "data.id": "flight_id", "split.column": "part"}
    config = read_config(None, {"data.path": str(path), **settings, "models": models})

    def work() -> Answers:
        with (
            TemporaryDirectory() as out,
            open_workspace(Path(out)) as at,
            direct_stages() as stages,
        ):
            data = check_data(stages, at, config, None)
            specs, rows = data.config.models, Rows(data.table, data.split)
            trained = train_each(stages, "", at.cache, specs, rows)
            scored = score_each(stages, "", at.cache, data.config, specs, trained, rows)
            tests = {kind: handle.get().judged for kind, handle in scored.items()}
        return {
            kind: fourfold.measure(test.label, test.score, metrics="roc_auc")["roc_auc"].value
            for kind, test in tests.items()
        }

    return work
