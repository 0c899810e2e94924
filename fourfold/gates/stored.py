"""A stored run's files, read back for a comparison."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from fourfold.faults import FourfoldError
from fourfold.gates.keys import CARRIED, KEYS
from fourfold.gates.matching import Keyed
from fourfold.gates.profile import Profile, read_profile
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.sample import are_probabilities
from fourfold.records.result import Result


@dataclass(frozen=True)
class Stored:
    result: Result
    profile: Profile | None
    """None if the file is missing or damaged."""

    @classmethod
    def of(cls, result: Result) -> Self:
        return cls(result, read_profile(Path(result.run_dir)))

    @property
    def folder(self) -> Path:
        return Path(self.result.run_dir)

    def keyed(self) -> Keyed:
        assert self.profile and self.result.data
        with _reading(self.folder / KEYS) as frame:
            return Keyed(frame.collect(), self.profile.naming, self.result.data.digest)

    def metrics(self) -> pl.DataFrame:
        with _reading(self.folder / "metrics.parquet") as frame:
            return frame.collect()

    def answered(self, model: str, rows: pl.Series) -> pl.DataFrame:
        """The lines of a model's predictions for these values of `row`, which must rise."""
        with _reading(self.folder / "predictions" / f"{model}.parquet") as frame:
            found = frame.filter(pl.col("row").is_in(rows.implode())).collect()
        if found.height != len(rows):
            raise FourfoldError(f"The predictions of {model} in {self.folder} lack some rows.")
        return found

    def predictions(self, lines: pl.DataFrame, keys: pl.DataFrame) -> Predictions:
        """What `answered` gave, with the same rows' keys, as metrics take it."""
        result = self.result
        assert result.task and result.split and result.data
        score, fold = None, None
        if not lines["score"].has_nulls():
            by_class = [f"score.{name}" for name in result.classes]
            scores = lines.select(by_class) if result.task == "multiclass" else lines["score"]
            score = scores.to_numpy()
        if result.split.mode == "cv":
            fold = _coded(lines["split"], tuple(result.split.rows))
        carried = {name: keys[name].to_numpy() for name in CARRIED if name in keys.columns}
        return Predictions(
            task=result.task,
            classes=result.classes,
            label=_coded(lines["label"], result.classes),
            prediction=_coded(lines["prediction"], result.classes),
            score=score,
            fold=fold,
            probabilities=are_probabilities(score),
            **carried,  # type: ignore[arg-type]
        )


def answering(rows: Predictions, score: Array | None, prediction: Array) -> Predictions:
    """The same rows, weights and folds, with another model's answers."""
    return replace(rows, score=score, prediction=prediction, probabilities=are_probabilities(score))


def _coded(values: pl.Series, names: tuple[str, ...]) -> Array:
    if not names:
        return values.to_numpy()
    return values.cast(pl.String).cast(pl.Enum(names)).to_physical().to_numpy().astype(np.int32)


@contextmanager
def _reading(path: Path) -> Iterator[pl.LazyFrame]:
    try:
        yield pl.scan_parquet(path, glob=False, hive_partitioning=False)
    except (FileNotFoundError, pl.exceptions.PolarsError):
        raise FourfoldError(f"{path} is missing or damaged.") from None
