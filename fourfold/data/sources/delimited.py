"""CSV, TSV and the like.

Polars splits a file rightly only if it is regular: it pads short rows and drops stray quotes
without a word. So Polars gets the files that are shown to be regular, and the standard
library's reader, which knows its line, gets the others.
"""

import csv
from collections.abc import Collection, Iterator
from itertools import islice, takewhile

import polars as pl

from fourfold.config.data import DataConfig
from fourfold.data.cells import Cells
from fourfold.data.limits import MAX_CELL_BYTES, MAX_HEAD_LINES
from fourfold.data.sources.body import table_cells
from fourfold.data.sources.header import Header, Record, check_width, find_header, usual_width
from fourfold.data.sources.regular import Dialect, split_regular
from fourfold.data.sources.text import Text
from fourfold.faults import DataError

SEPARATORS = ",;\t|"
NEAR_LINES = 5
"""A fault this close to the header may mean that the header was a title."""
BATCH_ROWS = 20_000


def read_delimited(text: Text, file: str, data: DataConfig, known: Collection[str]) -> Cells:
    if data.last_line is not None:
        text = Text(text.read(size=text.offset(data.last_line)))
    dialect, head = _find_dialect(text, file, data, known)
    header = find_header(head, data, known, file)
    check_width(len(header.names), f"{file}, line {header.line}")
    split = split_regular(text, dialect, header)
    rows, lines = split or _split_by_record(text, dialect, header, file, data)
    return table_cells(rows, lines, header, file)


def _find_dialect(
    text: Text, file: str, data: DataConfig, known: Collection[str]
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
    text: Text, dialect: Dialect, above: int, file: str, strict: bool = True
) -> Iterator[Record]:
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for line in text.lines(above):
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
    text: Text, dialect: Dialect, header: Header, file: str, data: DataConfig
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
    if record.line <= header.line + NEAR_LINES:
        advice += " If the table starts on another line, set data.skip_lines."
    if before is not None:
        advice += f" If a note or a second table starts here, set data.last_line: {before}."
    has = f"{count} field{'s' * (count > 1)}"
    return DataError(f"{file}, line {record.line} has {has}, but {names} has {width}.\n{advice}")
