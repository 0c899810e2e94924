"""CSV, TSV and the like.

Polars splits a file rightly only if it is regular: it pads short rows and drops stray quotes
without a word. So Polars gets the files that are shown to be regular, and the standard
library's reader, which knows its line, gets the others.
"""

import csv
import io
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

import numpy as np
import polars as pl
from numpy.typing import NDArray

from fourfold.config.data import DataConfig
from fourfold.data.cells import Cells
from fourfold.data.limits import MAX_CELL_BYTES, MAX_HEAD_LINES
from fourfold.data.sources.layout import (
    Header,
    Record,
    check_width,
    find_header,
    table_cells,
    usual_width,
)
from fourfold.faults import DataError

SEPARATORS = ",;\t|"
LINE_END = re.compile(rb"\r\n|\r|\n")
BATCH_ROWS = 20_000
BLOCK_BYTES = 2**18
"""Small enough for the processor's cache."""


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str | None


def read_delimited(text: bytes, file: str, data: DataConfig, known: Collection[str]) -> Cells:
    """`text` is UTF-8."""
    if data.last_line is not None:
        text = text[: _offset(text, data.last_line)]
    dialect, head = _find_dialect(text, file, data, known)
    header = find_header(head, data, known, file)
    check_width(len(header.names), f"{file}, line {header.line}")
    split = _split_regular(text, dialect, header)
    rows, lines = split or _split_by_record(text, dialect, header, file, data)
    return table_cells(rows, lines, header, file)


def _offset(text: bytes, lines: int) -> int:
    """Where the text goes on after this many lines."""
    if lines == 0:
        return 0
    end = next(islice(LINE_END.finditer(text), lines - 1, None), None)
    return end.end() if end else len(text)


def _find_dialect(
    text: bytes, file: str, data: DataConfig, known: Collection[str]
) -> tuple[Dialect, list[Record]]:
    """The separator that gives the expected columns, or else the most even rows."""
    quote, above = None if data.quote == "none" else data.quote, data.skip_lines or 0

    def head(separator: str) -> list[Record]:
        records = _records(text, Dialect(separator, quote), above, file, strict=False)
        return list(takewhile(lambda record: record.line <= above + MAX_HEAD_LINES, records))

    def fit(records: list[Record]) -> tuple[bool, bool, int, int]:
        width = usual_width(records)
        if data.columns is None:
            expected = any(record.filled > 1 and record.names_any(known) for record in records)
        else:
            expected = width == len(data.columns)
        return expected, width > 1, sum(len(r.fields) == width for r in records), width

    heads = {separator: head(separator) for separator in data.separator or SEPARATORS}
    best = max(heads, key=lambda separator: fit(heads[separator]))
    alone = any(record.names_any(known) for record in heads[best])
    if not (data.separator or alone or fit(heads[best])[1]) and fit(spaced := head(" "))[0]:
        return Dialect(" ", quote), spaced
    return Dialect(best, quote), heads[best]


def _records(
    text: bytes, dialect: Dialect, above: int, file: str, strict: bool = True
) -> Iterator[Record]:
    stream = io.BytesIO(text)
    stream.seek(_offset(text, above))
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in io.TextIOWrapper(stream, "utf-8", newline=""):
            taken.append(line)
            yield line

    def reader(source: Iterator[str], strict: bool) -> Iterator[list[str]]:
        return csv.reader(
            source,
            delimiter=dialect.separator,
            quotechar=dialect.quote,
            quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )

    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_BYTES))
    try:
        for fields in reader(lines(), strict=False):
            # Text after a closing quote is harmless, unless the quote has swallowed a line end.
            if strict and (len(taken) > 1 or (fields and fields[-1].endswith("\n"))):
                next(reader(iter(taken), strict=True))
            yield Record(above + 1, above + len(taken), fields)
            above += len(taken)
            taken.clear()
    except csv.Error:
        if not strict and len(taken) > 1:
            return
        if len(taken) == 1 and len(taken[0]) > MAX_CELL_BYTES:
            raise DataError(
                f"{file}, line {above + 1}: a cell is longer than the limit of "
                f"{MAX_CELL_BYTES:,} bytes.\nShorten it."
            ) from None
        raise DataError(
            f"{file}, line {above + 1}: a quote opens here and is not closed where a field ends.\n"
            'Double each quote inside a field (""). If quotes are plain text in this file, set '
            "data.quote: none."
        ) from None


def _split_by_record(
    text: bytes, dialect: Dialect, header: Header, file: str, data: DataConfig
) -> tuple[pl.DataFrame, pl.Series]:
    width = len(header.names)
    least = max((n for n, name in enumerate(header.names, 1) if name), default=1)
    schema = {str(n): pl.String for n in range(width)}
    records = _records(text, dialect, header.lines_above_rows, file)
    batches, lines = [pl.DataFrame(schema=schema)], list[int]()
    while batch := list(islice(records, BATCH_ROWS)):
        rows = []
        for record in batch:
            fields = list(record.fields)
            if len(fields) != width:
                short = len(fields) < least and data.short_rows == "refuse"
                if (short and record.filled) or "".join(fields[width:]).strip():
                    raise _uneven(record, header, file, lines[-1] if lines else None, data)
                fields = (fields + [""] * width)[:width]
            rows.append(fields)
            lines.append(record.line)
        batches.append(pl.DataFrame(rows, schema=schema, orient="row"))
    return pl.concat(batches).select(pl.all().replace("", None)), pl.Series(lines, dtype=pl.Int64)


def _uneven(
    record: Record, header: Header, file: str, before: int | None, data: DataConfig
) -> DataError:
    count, width = len(record.fields), len(header.names)
    names = f"the header on line {header.line}" if data.columns is None else "data.columns"
    if count < width:
        advice = "Mend the row, or set data.short_rows: fill if only its last cells are left out."
    else:
        advice = "Put quotes around a value that holds the separator, or set data.separator."
    if before is None:
        advice += " If the table starts on another line, set data.skip_lines."
    else:
        advice += f" If a note or a second table starts here, set data.last_line: {before}."
    has = f"{count} field{'s' * (count > 1)}"
    return DataError(f"{file}, line {record.line} has {has}, but {names} has {width}.\n{advice}")


def _split_regular(
    text: bytes, dialect: Dialect, header: Header
) -> tuple[pl.DataFrame, pl.Series] | None:
    """The rows and their lines, unless a quote, a line end or a row's length is out of order."""
    above, width = header.lines_above_rows, len(header.names)
    if text.endswith((b"\n\n", b"\n\r\n")):
        text = text.rstrip(b"\r\n")
    every, start = np.frombuffer(text, np.uint8), _offset(text, above)
    body = every[start:]
    if b"\r" in text and (every.take(_find(every, "\r") + 1, mode="clip") != ord("\n")).any():
        return None
    quoted = dialect.quote is not None and text.find(dialect.quote.encode(), start) >= 0
    quotes = _find(body, dialect.quote) if dialect.quote and quoted else np.empty(0, np.int64)
    if dialect.separator == " " or not body.size or not _quotes_enclose(body, quotes, dialect):
        return None
    try:
        rows = pl.read_csv(
            text,
            has_header=False,
            separator=dialect.separator,
            quote_char=dialect.quote,
            skip_lines=above,
            schema={str(n): pl.String for n in range(width)},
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
