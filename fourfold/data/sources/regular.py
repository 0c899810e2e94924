"""Delimited text in which every quote, line end and row is in order, split by Polars."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fourfold.data.sources.header import Header
from fourfold.data.sources.text import Text

ZLIB_MARKS = (b"x\x01", b"x^", b"x\xda")
BLOCK_BYTES = 2**18
"""Small enough for the processor's cache."""
NOWHERE = np.empty(0, np.int64)


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None


@dataclass(frozen=True)
class Block:
    """Some whole lines."""

    text: bytes
    quotes: NDArray[np.int64]
    opened: bool
    """Whether a quote is open where they start."""

    @property
    def ends_open(self) -> bool:
        return len(self.quotes) % 2 != self.opened

    def at(self, places: NDArray[np.int64]) -> NDArray[np.uint8]:
        return np.frombuffer(self.text, np.uint8).take(places, mode="clip")

    def is_quoted(self, character: str) -> NDArray[np.bool_]:
        """For each place of this character."""
        before = np.searchsorted(self.quotes, _find(self.text, character))
        return np.asarray(before % 2 != self.opened)

    def count_unquoted(self, character: str) -> int:
        if self.opened or len(self.quotes):
            return int(np.count_nonzero(~self.is_quoted(character)))
        return int(np.count_nonzero(np.frombuffer(self.text, np.uint8) == ord(character)))

    def count_empty_lines(self) -> int:
        ends = _find(self.text, "\n")
        lengths = np.diff(ends, prepend=-1) - (self.at(ends - 1) == ord("\r"))
        return int(np.count_nonzero((lengths == 1) & ~self.is_quoted("\n")))


def split_regular(
    text: Text, dialect: Dialect, header: Header
) -> tuple[pl.DataFrame, pl.Series] | None:
    """The rows and their lines, unless a quote, a line end or a row's length is out of order."""
    above, width = header.lines_above_rows, len(header.names)
    start = text.offset(above)
    # Polars would drop an empty first line without counting it, and try to unpack "x^2,y".
    if text.read(start, 1) in (b"", b"\r", b"\n") or text.read(size=2) in ZLIB_MARKS:
        return None
    if dialect.separator == " " or text.read(size=start).count(b"\n") != above:
        return None
    wraps = False
    for block in _blocks(text, start, dialect.quote):
        if not _is_in_order(block, dialect):
            return None
        wraps = wraps or block.opened or bool(len(block.quotes) and block.is_quoted("\n").any())
    # Polars overlooks one separator too many at the very end, which could hide a short row.
    if block.ends_open or block.text.endswith(dialect.separator.encode()):
        return None
    if (rows := _split(text, dialect, above, width)) is None:
        return None
    # A short row ends in a null, and leaves the file short of separators.
    if rows.to_series(-1).has_nulls():
        blocks = _blocks(text, start, dialect.quote)
        counts = [(b.count_unquoted(dialect.separator), b.count_empty_lines()) for b in blocks]
        separators, empty = np.sum(counts, axis=0)
        if separators != (rows.height - empty) * (width - 1):
            return None
    if not wraps:
        return rows, pl.int_range(above + 1, above + 1 + rows.height, eager=True)
    goes_on = np.concatenate([b.is_quoted("\n") for b in _blocks(text, start, dialect.quote)])
    firsts = np.append(0, np.flatnonzero(~goes_on) + 1)[: rows.height]
    return rows, pl.Series(firsts + above + 1)


def _split(text: Text, dialect: Dialect, above: int, width: int) -> pl.DataFrame | None:
    try:
        with text.open() as stream:
            return pl.scan_csv(
                stream,
                has_header=False,
                separator=dialect.separator,
                quote_char=dialect.quote,
                skip_lines=above,
                schema={str(at): pl.String for at in range(width)},
            ).collect()
    except pl.exceptions.PolarsError:
        return None


def _blocks(text: Text, start: int, quote: str | None) -> Iterator[Block]:
    opened = False
    with text.open() as stream:
        stream.seek(start)
        while lines := stream.read(BLOCK_BYTES) + stream.readline():
            block = Block(lines, _find(lines, quote) if quote else NOWHERE, opened)
            opened = block.ends_open
            yield block


def _find(text: bytes, character: str) -> NDArray[np.int64]:
    if ord(character) not in text:
        return NOWHERE
    return np.flatnonzero(np.frombuffer(text, np.uint8) == ord(character))


def _is_in_order(block: Block, dialect: Dialect) -> bool:
    """Whether no line ends in CR alone, and each quote opens a field, closes one or is doubled."""
    returns = _find(block.text, "\r")
    if len(returns) and (block.at(returns + 1) != ord("\n")).any():
        return False
    if not len(block.quotes):
        return True
    edge = np.zeros(256, bool)
    edge[list(f"{dialect.separator}{dialect.quote}\r\n".encode())] = True
    opening, closing = block.quotes[int(block.opened) :: 2], block.quotes[1 - block.opened :: 2]
    return bool(edge[block.at(opening - 1)].all() and edge[block.at(closing + 1)].all())
