"""Tables of rows, written a batch at a time as CSV for people and Parquet for programs."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from fourfold.data.export import append_csv, with_inputs
from fourfold.data.table import Positions, Table
from fourfold.metrics.predictions import Array

_BATCH_CELLS = 10_000_000
_OWN_COLUMNS = 10


def worst_first(mask: Array, badness: Callable[[Array], Array]) -> Positions:
    """The places that a mask picks. Equally bad rows keep the table's order."""
    places = np.flatnonzero(mask)
    frame = pl.DataFrame({"place": places, "badness": badness(places)})
    return frame.sort("badness", descending=True, maintain_order=True)["place"].to_numpy()


def write_table(
    folder: Path, stem: str, table: Table, rows: Positions, own: Callable[[Array], pl.DataFrame]
) -> None:
    """These rows in this order, each with its inputs.

    `own` gives our columns for some of them, by their places in `rows`.
    """

    def make(places: Array) -> pl.DataFrame:
        # In the table's order, which is several times quicker than reaching back and forth.
        order, back = np.argsort(rows[places]), np.empty_like(places)
        back[order], places = np.arange(len(order)), places[order]
        return with_inputs(own(places), table, rows[places]).rechunk()[back]

    size = _BATCH_CELLS // (len(table.columns) + _OWN_COLUMNS)
    parts: list[Path] = []
    with (folder / f"{stem}.csv").open("wb") as file:
        for frame in _batches(rows, size, make, folder):
            append_csv(frame, file)
            parts.append(folder / f"{stem}.{len(parts)}.part")
            _write_parquet(frame, parts[-1])
    whole = folder / f"{stem}.parquet"
    if len(parts) == 1:
        parts[0].replace(whole)
        return
    _write_parquet(pl.scan_parquet(parts, glob=False), whole)
    for part in parts:
        part.unlink()


def _write_parquet(
    frame: pl.DataFrame | pl.LazyFrame, path: Path, group: int | None = None
) -> None:
    with path.open("wb") as file:
        frame.lazy().sink_parquet(file, compression="lz4", statistics=False, row_group_size=group)


def _batches(
    rows: Positions, size: int, make: Callable[[Array], pl.DataFrame], folder: Path
) -> Iterator[pl.DataFrame]:
    """An external sort, so that the table is read once however many batches there are.

    Rows that lie together in the table are made together, and wait on disk for their batch.
    """
    if len(rows) <= size:
        yield make(np.arange(len(rows)))
        return
    starts = range(0, len(rows), size)
    runs = [np.sort(run) for run in np.split(np.argsort(rows), starts[1:])]
    bounds = [run.searchsorted([*starts, len(rows)]) for run in runs]
    with TemporaryDirectory(dir=folder) as scratch:
        paths = [Path(scratch, str(number)) for number in range(len(runs))]
        for run, path in zip(runs, paths, strict=True):
            _write_parquet(make(run), path, 1 + size // len(runs))
        for batch in range(len(starts)):
            pieces, places = [], []
            for run, bound, path in zip(runs, bounds, paths, strict=True):
                first, last = bound[batch : batch + 2].tolist()
                pieces.append(
                    pl.scan_parquet(path, glob=False).slice(first, last - first).collect()
                )
                places.append(run[first:last])
            yield pl.concat(pieces, rechunk=True)[np.argsort(np.concatenate(places))]
