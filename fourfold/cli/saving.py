"""Writes the table that a command was asked for."""

from collections.abc import Callable, Iterable
from pathlib import Path

import polars as pl

from fourfold.data.export import write_csv
from fourfold.faults import ConfigError
from fourfold.store.replacing import replacing
from fourfold.store.runs import RESULT

_WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    ".csv": write_csv,
    ".parquet": pl.DataFrame.write_parquet,
}


def check_destination(path: Path, option: str, inputs: Iterable[Path] = ()) -> None:
    if path.suffix.lower() not in _WRITERS:
        raise ConfigError(f"{option} {path}: end the name in .csv or .parquet.")
    if path.is_dir() or not path.parent.is_dir():
        problem = "it is a folder" if path.is_dir() else f"there is no folder {path.parent}"
        raise ConfigError(f"{option} {path}: {problem}.")
    if not path.exists():
        return
    if any(map(path.samefile, inputs)):
        raise ConfigError(f"{option} {path} would overwrite the data. Name another file.")
    runs = (folder for folder in path.resolve().parents if (folder / RESULT).is_file())
    if any((folder / "metrics.parquet").is_file() for folder in runs):
        raise ConfigError(f"{option} {path} would overwrite part of a run. Name another file.")


def save(frame: pl.DataFrame, path: Path) -> None:
    """The file appears whole, so a failure leaves what was there before."""
    with replacing(path) as draft:
        _WRITERS[path.suffix.lower()](frame, draft)
