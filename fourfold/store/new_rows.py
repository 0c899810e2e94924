"""Scoring rows with a stored run's model, exactly as the run did."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from fourfold.config.reading import Settings, parse_settings, read_config
from fourfold.data.export import append_csv, with_inputs
from fourfold.data.load import load_inputs
from fourfold.data.source import Source, open_source, source_files
from fourfold.data.sources.columnar import damaged
from fourfold.data.table import Positions, Table
from fourfold.faults import ConfigError, FourfoldError, suggestion
from fourfold.metrics.decide import classes_by
from fourfold.metrics.predictions import Array
from fourfold.metrics.thresholds import DEFAULT_THRESHOLD
from fourfold.models.scoring import predict
from fourfold.models.training import Trained
from fourfold.records.result import Result
from fourfold.store.predictions import answer_columns
from fourfold.store.replacing import replacing

_FIXED = ("path", "sql", "target", "positive", "drop", "text", "group", "time", "weight", "types")
"""The keys of `data` that mean nothing to a model that is already trained."""
_FORGOTTEN = dict.fromkeys(("data.sql", "data.skip_lines", "data.last_line"))
"""These say where the run's own rows were, and would cut rows from another file."""
_CELLS_AT_ONCE = 3_000_000


def open_model(result: Result, name: str) -> Trained:
    folder = Path(result.run_dir) / "models" / name
    if not folder.is_dir():
        raise FourfoldError(f"{folder} is missing.")
    return Trained.open(folder)


def answer(
    trained: Trained,
    threshold: float | None,
    table: Table,
    rows: Positions | None = None,
    threads: int = 1,
) -> tuple[Array | None, Array]:
    """The scores, if the model gives any, and the predictions at the run's threshold."""
    answers = predict(trained, table, rows, threads)
    if answers.prediction is not None:
        return answers.score, answers.prediction
    assert answers.score is not None
    chosen = DEFAULT_THRESHOLD if threshold is None else threshold
    return answers.score, classes_by(answers.score, chosen)


def score_new_rows(
    result: Result, model: str, data: str, settings: Settings
) -> tuple[Iterator[pl.DataFrame], list[Path]]:
    """Batches of `row`, `score`, `prediction` and the rows as written; and the files read."""
    _check(result, model, settings)
    where = parse_settings([f"data.path={data}"])
    reading = read_config(
        Path(result.run_dir) / "config.yaml", {**_FORGOTTEN, **settings, **where}
    ).data
    trained, source = open_model(result, model), open_source(reading)
    table = load_inputs(source, reading, trained.columns)
    return _batches(trained, result.models[model].threshold, table, source), source_files(reading)


def _batches(
    trained: Trained, threshold: float | None, table: Table, source: Source
) -> Iterator[pl.DataFrame]:
    size = 1 + _CELLS_AT_ONCE // (len(table.columns) + len(trained.classes))
    for rows in _read(table, source, size):
        batch = replace(table, frame=rows.lazy(), rows=rows.height)
        score, prediction = answer(trained, threshold, batch, threads=pl.thread_pool_size())
        own = {"row": rows["row"], **answer_columns(score, prediction, trained.classes)}
        yield with_inputs(pl.DataFrame(own), batch, np.arange(batch.rows))


def _read(table: Table, source: Source, size: int) -> Iterator[pl.DataFrame]:
    try:
        yield from table.frame.collect_batches(chunk_size=size, maintain_order=True)
    except (pl.exceptions.ComputeError, OSError) as error:
        raise damaged(source.parts[0].name, error) from None
    finally:
        # Half of a file that is being written is a passing fault, not bad data.
        source.verify()


def write_batches(batches: Iterable[pl.DataFrame], path: Path) -> int:
    """As one Parquet or CSV file, which appears whole. Gives the number of rows."""
    rows = 0
    with replacing(path) as draft, TemporaryDirectory(prefix=".", dir=path.parent) as folder:
        parts = []
        for batch in batches:
            rows += batch.height
            if path.suffix.lower() == ".csv":
                with draft.open("ab") as file:
                    append_csv(batch, file)
            else:
                # Polars cannot add rows to a Parquet file, but it can stream several into one.
                parts.append(Path(folder) / str(rows))
                batch.write_parquet(parts[-1], compression="lz4", statistics=False)
        if parts:
            pl.scan_parquet(parts, glob=False, hive_partitioning=False).sink_parquet(draft)
    return rows


def _check(result: Result, model: str, settings: Settings) -> None:
    trained = [name for name, one in result.models.items() if one.kind != "supplied"]
    if not trained:
        why = "its data was refused" if not result.models else "its predictions were supplied"
        raise ConfigError(f"The run {result.run_id} has no model to score with, as {why}.")
    if model not in trained:
        what = "supplied predictions, not a model" if model in result.models else "not in this run"
        raise ConfigError(f'"{model}" is {what}. Set --model. {suggestion(model, trained)}')
    for key in settings:
        if not key.startswith("data.") or key.removeprefix("data.") in _FIXED:
            raise ConfigError(
                f"--set {key}: the model and its threshold are the run's. Only keys that say how "
                "to read the file can be set, such as data.encoding or data.date_format."
            )
