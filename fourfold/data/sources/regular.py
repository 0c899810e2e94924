"""Delimited text in which every quote, line end and row is in order, split by Polars.

The text goes through in blocks of whole rows, so it is read once and never held whole.
"""

import codecs
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fourfold.data.sources.header import Header
from fourfold.data.sources.marks import WORD, Marks, after, count, flags, holds, marks, spans
from fourfold.data.sources.text import Text

BLOCK_BYTES = 2**23
NO_FIRST_LINE = (b"\r", b"\n", codecs.BOM_UTF8, b"x\x01", b"x^", b"x\xda")
"""At the start of a block, Polars would drop an empty line or a mark, and try to unpack "x^2"."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None


@dataclass(frozen=True)
class Block:
    rows: pl.DataFrame
    lines: NDArray[np.int64]
    """How many lines of the block stand above each row, and last how many it has."""


def split_regular(
    text: Text, dialect: Dialect, header: Header
) -> tuple[pl.DataFrame, pl.Series] | None:
    """The rows and their lines, unless a quote, a line end or a row's length is out of order."""
    if dialect.separator == " ":
        return None
    # One more than Polars has, since a block's checks and the start of its split take one core.
    workers, pending = pl.thread_pool_size() + 1, list[Future[Block | None]]()
    with ThreadPoolExecutor(workers) as pool:
        for piece in _pieces(text, text.offset(header.lines_above_rows), dialect.quote):
            pending.append(pool.submit(_split, piece, dialect, len(header.names)))
            if len(pending) > workers and pending[-workers - 1].result() is None:
                return None
    blocks = [block for future in pending if (block := future.result())]
    if not blocks or len(blocks) < len(pending):
        return None
    firsts = np.cumsum([header.lines_above_rows + 1, *(block.lines[-1] for block in blocks[:-1])])
    lines = [block.lines[:-1] + first for block, first in zip(blocks, firsts, strict=True)]
    return pl.concat(block.rows for block in blocks), pl.Series(np.concatenate(lines))


def _pieces(text: Text, start: int, quote: str | None) -> Iterator[bytes]:
    """Each ends outside quotes, and above a line with which the next can start."""
    with text.open() as stream:
        while True:
            stream.seek(start + BLOCK_BYTES)
            size = BLOCK_BYTES + len(stream.readline())
            stream.seek(start)
            if not (piece := stream.read(size)):
                return
            is_open = count(marks(piece, quote)) % 2 if holds(piece, quote) else 0
            more = []
            while (line := stream.readline()) and (is_open or line.startswith(NO_FIRST_LINE)):
                is_open ^= line.count(quote.encode()) % 2 if quote else 0
                more.append(line)
            yield (piece := piece + b"".join(more))
            start += len(piece)


def _split(piece: bytes, dialect: Dialect, width: int) -> Block | None:
    # Polars overlooks one separator too many at the very end, which could hide a short row.
    if piece.startswith(NO_FIRST_LINE) or piece.endswith(dialect.separator.encode()):
        return None
    try:
        rows = pl.read_csv(
            piece,
            has_header=False,
            separator=dialect.separator,
            quote_char=dialect.quote,
            schema={str(at): pl.String for at in range(width)},
        )
    except pl.exceptions.PolarsError:
        return None
    at = cache(partial(marks, piece))
    if b"\r" in piece and (after(at("\r")) & ~at("\n")).any():
        return None
    lines = np.arange(rows.height + 1)
    # A short row ends in a null, and leaves the block short of separators.
    if not (rows.to_series(-1).has_nulls() or holds(piece, dialect.quote)):
        return Block(rows, lines)
    quotes, separators, ends = at(dialect.quote), at(dialect.separator), at("\n")
    quoted, breaks = spans(quotes), ends | at("\r")
    filled = rows.height - count(after(ends) & breaks & ~quoted)
    if count(separators & ~quoted) != filled * (width - 1):
        return None
    if _has_stray_quote(quotes, quoted, separators | breaks, len(piece)):
        return None
    if (ends & quoted).any():
        below = np.flatnonzero(flags(~quoted)[flags(ends)]) + 1
        lines = np.resize(np.append(0, below), len(lines))
    return Block(rows, lines)


def _has_stray_quote(quotes: Marks, quoted: Marks, gaps: Marks, size: int) -> bool:
    """Whether one neither opens a field, nor closes one, nor is doubled."""
    edges = quotes | gaps
    edges[-1] |= 1 << size % WORD
    late = quotes & quoted & ~after(edges, first=True)
    early = after(quotes & ~quoted) & ~edges
    return bool(count(quotes) % 2 or late.any() or early.any())
