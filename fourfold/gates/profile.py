"""profile.json: what later runs need to know of a run's data, once that data has changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl
from pydantic import JsonValue, TypeAdapter
from xxhash import xxh3_128

from fourfold.config.root import Config
from fourfold.data.sides import Split
from fourfold.data.table import Column, Positions, Table
from fourfold.gates.distribution import Distribution, Values, describe
from fourfold.gates.keys import KEYS, Naming, row_keys
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.registry import MetricSet
from fourfold.metrics.scored import Scored

PROFILE = "profile.json"
MOST_ROWS = 50_000
_COLUMNS_AT_ONCE = 16


@dataclass(frozen=True, kw_only=True)
class Profile:
    format: int = 1
    rows: int
    """Those that the distributions describe: all, or a sample."""
    independent_share: float = 1.0
    """Groups per row."""
    columns: dict[str, Distribution]
    """The features and the target."""
    scores: Distribution
    """The best model's output on the test rows."""
    score_rows: int
    naming: Naming
    definitions: dict[str, str] = field(default_factory=dict)
    """What the metrics that have settings meant in this run."""
    models: dict[str, dict[str, JsonValue]] = field(default_factory=dict)
    """Each model's settings."""
    digest: str = ""
    """Equal in two runs whose best models gave the same answers on the same rows of one source."""


_PROFILES = TypeAdapter(Profile)


def write_profile(config: Config, table: Table, split: Split, best: Scored, to: Path) -> Profile:
    """Write profile.json and the rows' keys into a folder."""
    trains = any(spec.trains for spec in config.models.values())
    naming, keys = row_keys(table, split, best, trains)
    keys.write_parquet(to / KEYS, compression="lz4", statistics=False)
    rows, scores = _sample(table.rows), outputs(best.judged)
    described = table.having("feature", "constant", "target")
    count = table.rows if rows is None else len(rows)
    groups = [table.series(pl.col(c.key).hash(), rows).n_unique() for c in table.having("group")]
    profile = Profile(
        rows=count,
        independent_share=min(groups, default=count) / count,
        columns={c.name: describe(values, c.type) for c, values in values_of(table, described)},
        scores=describe(scores, "number"),
        score_rows=len(scores.series),
        naming=naming,
        definitions=definitions(config),
        models={name: spec.model_dump(mode="json") for name, spec in config.models.items()},
        digest=_digest(table, naming, keys, best.judged),
    )
    (to / PROFILE).write_bytes(_PROFILES.dump_json(profile))
    return profile


def _digest(table: Table, naming: Naming, keys: pl.DataFrame, answers: Predictions) -> str:
    digest = xxh3_128(repr((table.digest, table.classes, naming)).encode())
    names = [keys[name].to_numpy() for name in ("row", "key", "judged") if name in keys.columns]
    for values in (*names, answers.label, answers.prediction, answers.score):
        if values is not None:
            digest.update(repr((values.dtype, values.shape, values.strides)).encode())
            digest.update(values.ravel(order="K").data)
    return digest.hexdigest()


def read_profile(folder: Path) -> Profile | None:
    try:
        return _PROFILES.validate_json((folder / PROFILE).read_bytes())
    except (FileNotFoundError, ValueError):
        return None


@lru_cache(maxsize=2)
def _sample(rows: int) -> Positions | None:
    """None stands for all rows."""
    if rows <= MOST_ROWS:
        return None
    return np.sort(np.random.default_rng(0).choice(rows, MOST_ROWS, replace=False, shuffle=False))


def values_of(table: Table, columns: Sequence[Column]) -> Iterator[tuple[Column, Values]]:
    for start in range(0, len(columns), _COLUMNS_AT_ONCE):
        some = columns[start : start + _COLUMNS_AT_ONCE]
        frame = table.read((column.key for column in some), _sample(table.rows))
        yield from zip(some, map(Values, frame), strict=True)


def outputs(predictions: Predictions) -> Values:
    """One number per row: the score, the highest class's score, or else the prediction."""
    values = predictions.prediction if predictions.score is None else predictions.score
    if (rows := _sample(len(values))) is not None:
        values = values[rows]
    return Values(pl.Series(values.max(axis=1) if values.ndim == 2 else values, dtype=pl.Float64))


def definitions(config: Config) -> dict[str, str]:
    metrics = MetricSet.of(config)
    found = {
        # Without the module's folder, which differs from one checkout to the next.
        name: f"{Path(own.function).name} of the {own.takes}, {own.better} is better"
        for name, own in config.metrics.items()
    }
    if metrics.beta is not None:
        found["f_beta"] = f"beta {metrics.beta}"
    if metrics.cost is not None:
        found["cost"] = f"fp {metrics.cost.fp}, fn {metrics.cost.fn}"
    return found
