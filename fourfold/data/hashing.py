"""A hash of rows that never changes: every stored split depends on its values.

Polars' own hash differs between versions. This one is the SplitMix64 finalizer over a cell's bits;
each text is first reduced to bits by XXH3, whose output is frozen by its specification.
"""

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from fourfold.data.table import STRETCH_ROWS, Column, Positions, Table

Hashes = NDArray[np.uint64]

# Up to 15 digits, which a float holds exactly.
_PLAIN_INTEGER = r"^(0|-?[1-9][0-9]{0,14})(\.0+)?$"
_COMMON_TEXTS = 1_000
_BLOCK = 1 << 14
"""Few enough values to stay in the processor's cache from one step of the mix to the next."""


def hash_rows(
    table: Table, columns: Iterable[Column], salt: int = 0, rows: Positions | None = None
) -> Hashes:
    """One hash per row, whatever the order of the columns and the spelling of a number.

    A missing cell adds nothing, so a new column changes no row in which it is empty.
    """
    total = np.zeros(table.rows if rows is None else len(rows), dtype=np.uint64)
    for column in columns:
        name = np.uint64(_text_bits(column.name.casefold()))
        for start in range(0, len(total), STRETCH_ROWS):
            values = _stretch(table, column, rows, start)
            cells = mix(_bits(values) ^ name)
            if values.has_nulls():
                cells[values.is_null().to_numpy()] = 0
            total[start : start + STRETCH_ROWS] += cells
    return salted(total, salt)


def salted(hashes: Hashes, salt: int) -> Hashes:
    """Other hashes, unrelated to these, and equal where these are equal."""
    return mix(hashes ^ np.uint64(_text_bits(str(salt))))


def mix(bits: Hashes) -> Hashes:
    """SplitMix64: one to one, and each bit of the input reaches every bit of the output."""
    mixed = bits + np.uint64(0x9E3779B97F4A7C15)
    for start in range(0, len(mixed), _BLOCK):
        block = mixed[start : start + _BLOCK]
        block ^= block >> np.uint64(30)
        block *= np.uint64(0xBF58476D1CE4E5B9)
        block ^= block >> np.uint64(27)
        block *= np.uint64(0x94D049BB133111EB)
        block ^= block >> np.uint64(31)
    return mixed


def _bits(values: pl.Series) -> Hashes:
    """Those of a missing value mean nothing."""
    if values.dtype == pl.Float32:
        # Through its shortest spelling, so that a stored 0.7 is the 0.7 of a text file.
        values = values.cast(pl.String).cast(pl.Float64)
    if values.dtype.is_numeric():
        # Adding zero turns -0.0 into 0.0.
        return (values.cast(pl.Float64).to_numpy() + 0.0).view(np.uint64)
    if values.dtype.is_temporal():
        return values.dt.epoch("us").fill_null(0).to_numpy().view(np.uint64)
    texts = values.cast(pl.String).fill_null("")
    # Looking a text up is quicker than hashing it, but only among few texts.
    common = texts.gather_every(1 + len(texts) // _COMMON_TEXTS).unique()
    code = texts.cast(pl.Enum(common), strict=False).to_physical()
    bits = _each_text(common)[code.fill_null(0).to_numpy()]
    if code.has_nulls():
        bits[code.is_null().to_numpy()] = _each_text(texts.filter(code.is_null()))
    return bits


def _each_text(texts: pl.Series) -> Hashes:
    encoded = texts.cast(pl.Binary).to_list()
    bits = np.fromiter(map(xxh3_64_intdigest, encoded), dtype=np.uint64, count=len(texts))
    # The id 12 keeps its hash on the day that an id A13 turns its column from numbers into text.
    integers = texts.str.contains(_PLAIN_INTEGER)
    bits[integers.to_numpy()] = _bits(texts.filter(integers).cast(pl.Float64))
    return bits


def _stretch(table: Table, column: Column, rows: Positions | None, start: int) -> pl.Series:
    if rows is None:
        return table.frame.select(column.key).slice(start, STRETCH_ROWS).collect().to_series()
    return table.series(column.key, rows[start : start + STRETCH_ROWS])


def _text_bits(text: str) -> int:
    return xxh3_64_intdigest(text.encode())
