"""Evaluate supplied predictions that are larger than memory, and take the time and the peak.

    python -m benchmarks.large --with weights groups

Exits with status 1 if the peak is over the goal, or if an error table lacks a row.
"""

import argparse
import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.speed.inputs import scored
from benchmarks.speed.timing import Bench

PARTS, FEATURES = 25, 10
GROUP_ROWS, COPIES, RELABELLED = 10, 3, 0.05
GB = 10**9
GOAL = 4 * GB
OPTIONS = ("--target", "label", "--score", "score", "--direct", "--set", "slices=[c0]")
EXTRAS = {
    "weights": "data.weight=weight",
    "groups": "data.group=customer",
    "id": "data.id=order",
    "tuned": "threshold={maximize: f1}",
    "repeats": None,
    "reference": "gates=[{metric: roc_auc, no_worse_than: reference}]",
}
"""What a run may have beyond scores and labels, each with its setting."""
FLAGGED, POSITIVE = pl.col("prediction") == "1", pl.col("label") == "1"
ERRORS = {"false_positives": FLAGGED & ~POSITIVE, "false_negatives": POSITIVE & ~FLAGGED}


def write_part(folder: Path, number: int, rows: int, extras: list[str]) -> None:
    random = np.random.default_rng([1, number])
    frame = scored(rows, FEATURES, seed=number // COPIES if "repeats" in extras else number)
    if "repeats" in extras:
        frame = frame.with_columns(frame["label"] ^ pl.Series(random.binomial(1, RELABELLED, rows)))
    if "weights" in extras:
        frame = frame.with_columns(weight=random.lognormal(size=rows))
    if "groups" in extras:
        customers = pl.Series(random.integers(PARTS * rows // GROUP_ROWS, size=rows))
        frame = frame.with_columns(customer=pl.format("customer-{}", customers))
    if "id" in extras:
        frame = frame.with_columns(order=pl.format(f"order-{number}-{{}}", pl.row_index()))
    frame.write_parquet(folder / f"part-{number}.parquet", compression="snappy")


def measure(folder: Path, parts: Path, extras: list[str]) -> bool:
    """Print the figures of one run, and say whether it met the goal."""
    command, out = Path(sys.executable).with_name("fourfold"), folder / "runs"
    settings = [f"--set={setting}" for name in extras if (setting := EXTRAS[name])]
    bench, before = Bench(folder, folder / "home"), _cpu_seconds()
    timing = bench.process(command, "run", parts, *OPTIONS, *settings, "--out", out)
    result = max(out.glob("*/[0-9]*/result.json"))
    for name, stage in json.loads(result.read_bytes())["stages"].items():
        print(f"{name:<26}{stage['seconds']:6.1f} s")
    print(f"{timing.seconds:.0f} s, and {_cpu_seconds() - before:.0f} s of CPU")
    print(f"{timing.peak_bytes / GB:.2f} GB at the peak")
    predictions = pl.scan_parquet(result.parent / "predictions" / "supplied.parquet")
    complete = _count(predictions, pl.len()) == _count(pl.scan_parquet(parts), pl.len())
    for stem, is_error in ERRORS.items():
        table = pl.scan_parquet(result.parent / "errors" / "supplied" / f"{stem}.parquet")
        due, written = _count(predictions, is_error.sum()), _count(table, pl.col("row").n_unique())
        print(f"{stem}: {written:,} of {due:,} rows", flush=True)
        complete &= written == due
    return complete and timing.peak_bytes <= GOAL


def _count(frame: pl.LazyFrame, count: pl.Expr) -> int:
    return int(frame.select(count).collect().item())


def _cpu_seconds() -> float:
    used = os.times()
    return used.children_user + used.children_system


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000_000)
    parser.add_argument("--with", dest="extras", nargs="+", choices=EXTRAS, default=[])
    arguments = parser.parse_args()
    rows, extras = arguments.rows // PARTS, arguments.extras
    with TemporaryDirectory() as scratch:
        (parts := Path(scratch, "parts")).mkdir()
        for number in range(PARTS):
            write_part(parts, number, rows, extras)
        met = measure(Path(scratch), parts, extras)
        if "reference" in extras:
            print("The next night, with the oldest part replaced by a new one:")
            (parts / "part-0.parquet").unlink()
            write_part(parts, PARTS, rows, extras)
            met &= measure(Path(scratch), parts, extras)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
