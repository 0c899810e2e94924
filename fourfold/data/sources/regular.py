"""Delimited text in which every quote, line end and row is in order, split by Polars.

The text goes through in blocks of whole rows, so it is read once and never held whole.
"""

import codecs
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fourfold.data.sources.header import Header
from fourfold.data.sources.text import Text

Places = NDArray[np.int64]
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
    lines: Places
    """How many lines of the block stand above each row, and last how many it has."""


def split_regular(
    text: Text, dialect: Dialect, header: Header
) -> tuple[pl.DataFrame, pl.Series] | None:
    """The rows and their lines, unless a quote, a line end or a row's length is out of order."""
    if dialect.separator == " ":
        return None
    workers, pending = pl.thread_pool_size(), list[Future[Block | None]]()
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
            is_open, more = _count(piece, quote) % 2, []
            while (line := stream.readline()) and (is_open or line.startswith(NO_FIRST_LINE)):
                is_open ^= line.count(quote.encode()) % 2 if quote else 0
                more.append(line)
            yield (piece := piece + b"".join(more))
            start += len(piece)


def _split(piece: bytes, dialect: Dialect, width: int) -> Block | None:
    quotes = _find(piece, dialect.quote)
    if not _is_in_order(piece, quotes, dialect):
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
    # A short row ends in a null, and leaves the block short of separators.
    if rows.to_series(-1).has_nulls():
        filled = rows.height - _empty_lines(piece, quotes)
        if _count_unquoted(piece, dialect.separator, quotes) != filled * (width - 1):
            return None
    if not len(quotes):
        return Block(rows, np.arange(rows.height + 1))
    ends = np.flatnonzero(_is_unquoted(_find(piece, "\n"), quotes)) + 1
    return Block(rows, np.resize(np.append(0, ends), rows.height + 1))


def _is_in_order(piece: bytes, quotes: Places, dialect: Dialect) -> bool:
    """Whether no line ends in CR alone, and each quote opens a field, closes one or is doubled."""
    # Polars overlooks one separator too many at the very end, which could hide a short row.
    if piece.startswith(NO_FIRST_LINE) or piece.endswith(dialect.separator.encode()):
        return False
    edge = np.zeros(256, bool)
    edge[list(f"{dialect.separator}{dialect.quote or ''}\r\n".encode())] = True
    return bool(
        len(quotes) % 2 == 0
        and edge[_at(piece, quotes[::2] - 1)].all()
        and edge[_at(piece, quotes[1::2] + 1)].all()
        and (_at(piece, _find(piece, "\r") + 1) == ord("\n")).all()
    )


def _empty_lines(piece: bytes, quotes: Places) -> int:
    ends = _find(piece, "\n")
    lengths = np.diff(ends, prepend=-1) - (_at(piece, ends - 1) == ord("\r"))
    return int(np.count_nonzero((lengths == 1) & _is_unquoted(ends, quotes)))


def _count_unquoted(piece: bytes, character: str, quotes: Places) -> int:
    if not len(quotes):
        return _count(piece, character)
    return int(np.count_nonzero(_is_unquoted(_find(piece, character), quotes)))


def _is_unquoted(places: Places, quotes: Places) -> NDArray[np.bool_]:
    return np.asarray(np.searchsorted(quotes, places) % 2 == 0)


def _at(piece: bytes, places: Places) -> NDArray[np.uint8]:
    return np.frombuffer(piece, np.uint8).take(places, mode="clip")


def _find(piece: bytes, character: str | None) -> Places:
    return np.flatnonzero(_matches(piece, character))


def _count(piece: bytes, character: str | None) -> int:
    return int(np.count_nonzero(_matches(piece, character)))


def _matches(piece: bytes, character: str | None) -> NDArray[np.bool_]:
    """Empty if there are none, which is much quicker to tell."""
    if character is None or ord(character) not in piece:
        return np.zeros(0, bool)
    return np.asarray(np.frombuffer(piece, np.uint8) == ord(character))
