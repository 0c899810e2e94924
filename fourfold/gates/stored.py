"""A stored run's files, read back for a comparison."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from fourfold.data.table import STRETCH_ROWS
from fourfold.faults import FourfoldError
from fourfold.gates.keys import CARRIED, KEYS
from fourfold.gates.matching import Keyed
from fourfold.gates.profile import Profile, read_profile
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.sample import are_probabilities
from fourfold.records.result import Result
from fourfold.stats.cached import cached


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

    @cached
    def keyed(self) -> Keyed:
        assert self.profile and self.result.data
        with _reading(self.folder / KEYS) as frame:
            return Keyed(frame.collect(), self.profile.naming, self.result.data.digest)

    def metrics(self) -> pl.DataFrame:
        with _reading(self.folder / "metrics.parquet") as frame:
            return frame.collect()

    def lines(self, model: str, rows: pl.Series, *columns: str | pl.Expr) -> pl.DataFrame:
        """`row` and more of a model's predictions, for these values of `row`, in rising order."""
        wanted = self.keyed.marked(rows)
        with _reading(self.folder / "predictions" / f"{model}.parquet") as frame:
            starts = range(0, frame.select(pl.len()).collect().item() or 1, STRETCH_ROWS)
            parts = (frame.select("row", *columns).slice(k, STRETCH_ROWS).collect() for k in starts)
            found = pl.concat(part.filter(wanted.gather(part["row"])) for part in parts)
        if found.height != len(rows):
            raise FourfoldError(f"The predictions of {model} in {self.folder} lack some rows.")
        return found

    def judged(self, model: str) -> Predictions:
        """A model's answers on `keyed.judged`, as metrics take them."""
        result, keys = self.result, self.keyed.judged
        assert result.task and result.split
        by_fold = ["split"] if result.split.mode == "cv" else []
        by_class = pl.selectors.starts_with("score.") & pl.selectors.float()
        lines = self.lines(model, keys["row"], "label", "prediction", "score", by_class, *by_fold)
        score = None
        if not lines["score"].has_nulls():
            names = [f"score.{name}" for name in result.classes]
            score = (lines[names] if result.task == "multiclass" else lines["score"]).to_numpy()
        carried = {name: keys[name].to_numpy() for name in CARRIED if name in keys.columns}
        return Predictions(
            task=result.task,
            classes=result.classes,
            label=_coded(lines["label"], result.classes),
            prediction=_coded(lines["prediction"], result.classes),
            score=score,
            fold=_coded(lines["split"], tuple(result.split.rows)) if by_fold else None,
            probabilities=are_probabilities(score),
            **carried,  # type: ignore[arg-type]
        )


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
