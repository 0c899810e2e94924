"""`fourfold.evaluate` and `fourfold.load`."""

import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl
import xxhash

from fourfold.analysis.arrays import as_polars
from fourfold.config.reading import table_settings
from fourfold.faults import ConfigError, DataError, GateError
from fourfold.flows.launch import Request, run_direct
from fourfold.report.notebook import Run
from fourfold.store.replacing import replacing
from fourfold.store.runs import read_result

Location = str | os.PathLike[str]


def evaluate(
    source: Location | pl.DataFrame | pl.LazyFrame | Any,
    *,
    target: str | None = None,
    positive: str | float | bool | None = None,
    score: str | Mapping[str, str] | None = None,
    prediction: str | None = None,
    settings: Mapping[str, Any] | None = None,
    out: Location = "runs",
    fresh: bool = False,
) -> Run:
    """Evaluate in this process, and store the run under `out`.

    `source` is a config's path, or, with `target`, a data file or a Polars or pandas frame.
    `score` and `prediction` name columns of predictions that you already have. `settings` sets any
    config key, such as `{"split.seed": 1, "slices": ["region"]}`.

    Raises ConfigError or DataError. A failed gate does not raise: look at `result.status`.
    """
    if isinstance(source, str | os.PathLike):
        path = os.fspath(source)
    elif target is None:
        raise ConfigError('With a frame, name the column to predict: target="COLUMN".')
    else:
        path = str(_keep(as_polars(source), Path(out)))
    config, short = table_settings(path, target, positive, score, prediction)
    request = Request(config, Path(out), {**short, **(settings or {})}, fresh)
    try:
        return Run(**vars(run_direct(request)))
    except GateError as error:
        assert error.run_dir
        return load(error.run_dir)


def load(run_dir: Location) -> Run:
    """Open a stored run."""
    return Run(**vars(read_result(run_dir)))


def _keep(frame: pl.DataFrame, out: Path) -> Path:
    """Store a frame beside the runs, so that a run's config.yaml repeats it."""
    if odd := [name for name, dtype in frame.schema.items() if dtype == pl.Object]:
        raise DataError(f'Column "{odd[0]}" holds Python objects. Drop it, or make it text.')
    frame.write_parquet(content := io.BytesIO(), compression="lz4")
    path = out / ".frames" / xxhash.xxh3_128_hexdigest(content.getbuffer()) / "frame.parquet"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            draft.write_bytes(content.getbuffer())
    return path
