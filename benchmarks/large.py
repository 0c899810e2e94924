"""Evaluate supplied predictions that are larger than memory, and take the time and the peak.

    python -m benchmarks.large --parts 25

Exits with status 1 if the peak is over the goal, or if an error table lacks a row.
"""

import argparse
import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.speed.inputs import scored
from benchmarks.speed.timing import Bench

PART_ROWS, FEATURES = 2_000_000, 10
GB = 10**9
GOAL = 4 * GB
OPTIONS = ("--target", "label", "--score", "score", "--direct", "--set", "slices=[c0]")
FLAGGED, POSITIVE = pl.col("score") >= 0.5, pl.col("label") == 1
ERRORS = {"false_positives": FLAGGED & ~POSITIVE, "false_negatives": POSITIVE & ~FLAGGED}


def write_parts(folder: Path, count: int) -> None:
    folder.mkdir()
    for part in range(count):
        frame = scored(PART_ROWS, FEATURES, seed=part)
        frame.write_parquet(folder / f"part-{part}.parquet", compression="snappy")


def measure(folder: Path, parts: Path) -> bool:
    """Print the figures of one run, and say whether it met the goal."""
    command, out = Path(sys.executable).with_name("fourfold"), folder / "runs"
    bench = Bench(folder, peers=Path(sys.executable))
    timing = bench.process(command, "run", parts, *OPTIONS, "--out", out)
    (result,) = out.glob("*/[0-9]*/result.json")
    for name, stage in json.loads(result.read_bytes())["stages"].items():
        print(f"{name:<26}{stage['seconds']:6.1f} s")
    used = os.times()
    print(f"{timing.seconds:.0f} s, and {used.children_user + used.children_system:.0f} s of CPU")
    print(f"{timing.peak_bytes / GB:.2f} GB at the peak")
    complete = True
    for stem, is_error in ERRORS.items():
        due = pl.scan_parquet(parts).select(is_error.sum()).collect().item()
        table = pl.scan_parquet(result.parent / "errors" / "supplied" / f"{stem}.parquet")
        written = table.select(pl.col("row").n_unique()).collect().item()
        print(f"{stem}: {written:,} of {due:,} rows")
        complete &= written == due
    return complete and timing.peak_bytes <= GOAL


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", type=int, default=25, help=f"of {PART_ROWS:,} rows each")
    count = parser.parse_args().parts
    with TemporaryDirectory() as scratch:
        write_parts(parts := Path(scratch, "parts"), count)
        return 0 if measure(Path(scratch), parts) else 1


if __name__ == "__main__":
    sys.exit(main())
