"""Tables of rows, written a batch at a time as CSV for people and Parquet for programs."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from fourfold.data.export import append_csv, with_inputs
from fourfold.data.table import Positions, Table
from fourfold.metrics.predictions import Array

_BATCH_CELLS = 20_000_000
_OWN_COLUMNS = 10


def worst_first(mask: Array, badness: Callable[[Array], Array]) -> Positions:
    """The places that a mask picks. Equally bad rows keep the table's order."""
    places = np.flatnonzero(mask)
    frame = pl.DataFrame({"place": places, "badness": badness(places)})
    return frame.sort("badness", descending=True, maintain_order=True)["place"].to_numpy()


def write_table(
    folder: Path, stem: str, table: Table, rows: Positions, own: Callable[[slice], pl.DataFrame]
) -> None:
    """These rows in this order, each with its inputs. `own` gives our columns for some of them."""
    size = _BATCH_CELLS // (len(table.columns) + _OWN_COLUMNS)
    parts = []
    with (folder / f"{stem}.csv").open("wb") as file:
        for start in range(0, max(len(rows), 1), size):
            batch = slice(start, start + size)
            frame = with_inputs(own(batch), table, rows[batch])
            append_csv(frame, file)
            parts.append(folder / f"{stem}.{start}.part")
            frame.write_parquet(parts[-1], compression="lz4", statistics=False)
    whole = folder / f"{stem}.parquet"
    if len(parts) == 1:
        parts[0].replace(whole)
        return
    pl.scan_parquet(parts, glob=False).sink_parquet(whole, compression="lz4", statistics=False)
    for part in parts:
        part.unlink()
