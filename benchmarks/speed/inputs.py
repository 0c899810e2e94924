"""The files that both sides of a job are given. Run as: inputs.py PATH."""

import runpy
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

SEED = 0
SLICES = 500
CATEGORY_SIZES = (4, 8, 12, 30)


def scored(rows: int, features: int = 0, seed: int = SEED) -> pl.DataFrame:
    """Calibrated scores, but for one planted slice: `c0` is v1 and `c1` is v2."""
    random = np.random.default_rng(seed)
    columns = {}
    for k in range(features * 2 // 5):
        size = CATEGORY_SIZES[k % len(CATEGORY_SIZES)]
        names = pl.Series([f"v{value}" for value in range(size)])
        columns[f"c{k}"] = names.gather(random.integers(size, size=rows))
    for k in range(features - len(columns)):
        columns[f"x{k}"] = pl.Series(random.normal(size=rows).round(4))
    odds = 2 * random.normal(size=rows) - 1.5
    score = 1 / (1 + np.exp(-odds))
    if features:
        odds += 4 * ((columns["c0"] == "v1") & (columns["c1"] == "v2")).to_numpy()
    label = (random.random(rows) < 1 / (1 + np.exp(-odds))).astype(np.int64)
    return pl.DataFrame({**columns, "score": score, "label": label})


def sliced(rows: int) -> pl.DataFrame:
    return scored(rows).with_columns(slice=np.random.default_rng(1).integers(SLICES, size=rows))


def decimals(rows: int) -> pl.DataFrame:
    """Every digit of each float."""
    random = np.random.default_rng(SEED)
    return scored(rows).with_columns(**{f"x{k}": random.normal(size=rows) for k in range(18)})


def counts(rows: int) -> pl.DataFrame:
    random = np.random.default_rng(SEED)
    columns = {f"x{k}": random.integers(10 ** (1 + k % 5), size=rows) for k in range(18)}
    return scored(rows).with_columns(**columns)


def exported(rows: int) -> pl.DataFrame:
    """With an id, dates, empty cells, and words that need quotes."""
    gap = pl.Series(np.random.default_rng(SEED).random(rows) < 0.05)
    return scored(rows, 16).with_columns(
        pl.col("c2", "c3", "c4") + ", or so",
        pl.when(~gap).then(pl.col("^x[1-5]$")),
        id=pl.int_range(rows),
        day=(pl.int_range(rows) % 1000 + 20_000).cast(pl.Date),
    )


def flights() -> pl.DataFrame:
    """All of them, with the sides that every entrant keeps to."""
    table = runpy.run_path(str(Path(__file__).parents[2] / "data/make_flights.py"))["all_flights"]()
    sides = ["train", "validation", "test"]
    part = np.random.default_rng(SEED).choice(sides, table.height, p=[0.6, 0.2, 0.2])
    return table.with_columns(part=part)


FILES: dict[str, Callable[[], pl.DataFrame]] = {
    "100k.parquet": lambda: scored(100_000),
    "1m.parquet": lambda: sliced(1_000_000),
    "10m.parquet": lambda: scored(10_000_000),
    "15-features.parquet": lambda: scored(300_000, 15),
    "10-features.csv": lambda: scored(1_000_000, 10),
    "20-columns.csv": lambda: scored(1_000_000, 18),
    "decimals.csv": lambda: decimals(1_000_000),
    "counts.csv": lambda: counts(1_000_000),
    "exported.csv": lambda: exported(1_000_000),
    "flights.csv": flights,
}

if __name__ == "__main__":
    path = Path(sys.argv[1])
    frame = FILES[path.name]()
    if path.suffix == ".csv":
        frame.write_csv(path, datetime_format="%Y-%m-%d %H:%M")
    else:
        frame.write_parquet(path)
