"""Writes the table that a command was asked for."""

import secrets
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from fourfold.data.export import write_csv
from fourfold.faults import ConfigError
from fourfold.store.runs import RESULT

_WRITERS = {".csv": write_csv, ".parquet": pl.DataFrame.write_parquet}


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
    if any((folder / RESULT).is_file() for folder in path.resolve().parents[:3]):
        raise ConfigError(f"{option} {path} would overwrite part of a run. Name another file.")


def save(frame: pl.DataFrame, path: Path) -> None:
    """The file appears whole, so a failure leaves what was there before."""
    draft = path.with_name(f".{secrets.token_hex(8)}")
    try:
        _WRITERS[path.suffix.lower()](frame, draft)  # type: ignore[operator]
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
