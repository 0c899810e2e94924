"""The declared slices of one model, from metrics.parquet."""

from pathlib import Path

import polars as pl

from fourfold.records.digits import digits
from fourfold.records.performance import Estimate
from fourfold.records.result import Result
from fourfold.report.tables import Grid, beside

MOST_SLICES = 6
MOST_VALUES = 25


def declared_slices(folder: Path, result: Result, model: str) -> list[Grid]:
    """A table per slice, of its largest values on the tuning rows, the worst first."""
    assert result.metric
    names = [result.metric, *beside(result)]
    long = (
        pl.scan_parquet(folder / "metrics.parquet", glob=False)
        .filter(pl.col("model") == model, pl.col("by") != "(class)", pl.col("metric").is_in(names))
        .collect()
    )
    if (long["split"] == "validation").any():
        long = long.filter(pl.col("split") == "validation")
    return [
        _grid(one, names, bool(result.higher_is_better))
        for one in long.partition_by("by")[:MOST_SLICES]
    ]


def _grid(long: pl.DataFrame, names: list[str], higher_is_better: bool) -> Grid:
    deciding = long.filter(pl.col("metric") == names[0])
    shown = deciding.sort("rows", descending=True, maintain_order=True).head(MOST_VALUES)
    shown = shown.sort("value", descending=not higher_is_better, nulls_last=True)
    wanted = long.filter(pl.col("slice").is_in(shown["slice"].implode()))
    cells = {
        (value, metric): digits(Estimate(*figures), metric, interval=metric == names[0])
        for value, metric, *figures in wanted["slice", "metric", "value", "low", "high"].rows()
    }
    rest = f": the largest {shown.height} of {deciding.height:,}" * (shown.height < deciding.height)
    return Grid(
        f"By {long['by'][0]}{rest}",
        ("slice", "rows", *names),
        tuple(
            (value, f"{rows:,}", *(cells.get((value, name), "") for name in names))
            for value, rows in shown["slice", "rows"].rows()
        ),
    )
