"""Delimited text in which every quote, line end and row is in order, split by Polars."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fourfold.data.sources.layout import Header

LINE_END = re.compile(rb"\r\n|\r|\n")
ZLIB_MARKS = (b"x\x01", b"x^", b"x\xda")
BLOCK_BYTES = 2**18
"""Small enough for the processor's cache."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None


def offset(text: bytes, lines: int) -> int:
    """Where the text goes on after this many lines."""
    if lines == 0:
        return 0
    end = next(islice(LINE_END.finditer(text), lines - 1, None), None)
    return end.end() if end else len(text)


def split_regular(
    text: bytes, dialect: Dialect, header: Header
) -> tuple[pl.DataFrame, pl.Series] | None:
    """The rows and their lines, unless a quote, a line end or a row's length is out of order."""
    above, width = header.lines_above_rows, len(header.names)
    if text.endswith((b"\n\n", b"\n\r\n")):
        text = text.rstrip(b"\r\n")
    every, start = np.frombuffer(text, np.uint8), offset(text, above)
    body = every[start:]
    if b"\r" in text and (every.take(_find(every, "\r") + 1, mode="clip") != ord("\n")).any():
        return None
    quoted = dialect.quote is not None and text.find(dialect.quote.encode(), start) >= 0
    quotes = _find(body, dialect.quote) if dialect.quote and quoted else np.empty(0, np.int64)
    # Polars would drop an empty first line without counting it, and try to unpack "x^2,y".
    if text[start : start + 1] in (b"", b"\r", b"\n") or text.startswith(ZLIB_MARKS):
        return None
    if dialect.separator == " " or not _quotes_enclose(body, quotes, dialect):
        return None
    try:
        rows = pl.read_csv(
            text,
            has_header=False,
            separator=dialect.separator,
            quote_char=dialect.quote,
            skip_lines=above,
            schema={str(at): pl.String for at in range(width)},
        )
    except pl.exceptions.PolarsError:
        return None
    # A short row ends in a null, and leaves the file short of separators.
    if rows.to_series(-1).has_nulls():
        between = sum(len(found) for found in _outside(body, dialect.separator, quotes))
        if between != rows.height * (width - 1):
            return None
    lines = np.arange(rows.height)
    if quoted:
        ends = np.flatnonzero(np.searchsorted(quotes, _find(body, "\n")) % 2 == 0)
        lines = np.append(0, ends + 1)[: rows.height]
    return rows, pl.Series(lines + above + 1)


def _blocks(body: NDArray[np.uint8], character: str) -> Iterator[NDArray[np.int64]]:
    for start in range(0, len(body), BLOCK_BYTES):
        yield np.flatnonzero(body[start : start + BLOCK_BYTES] == ord(character)) + start


def _find(body: NDArray[np.uint8], character: str) -> NDArray[np.int64]:
    return np.concatenate(list(_blocks(body, character)))


def _outside(
    body: NDArray[np.uint8], character: str, quotes: NDArray[np.int64]
) -> Iterator[NDArray[np.int64]]:
    for found in _blocks(body, character):
        yield found[np.searchsorted(quotes, found) % 2 == 0] if len(quotes) else found


def _quotes_enclose(body: NDArray[np.uint8], quotes: NDArray[np.int64], dialect: Dialect) -> bool:
    """Whether each quote opens a field, closes one, or is doubled inside one."""
    edge = np.zeros(256, bool)
    edge[list(f"{dialect.separator}{dialect.quote or ''}\r\n".encode())] = True
    before, after = (body.take(at, mode="clip") for at in (quotes[::2] - 1, quotes[1::2] + 1))
    return len(quotes) % 2 == 0 and bool(edge[before].all() and edge[after].all())
