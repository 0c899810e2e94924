"""JSON Lines: one object a line. Numbers stay as written, so that no digit is lost."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import polars as pl

from fourfold.data.cells import Cells, quoted, written_key
from fourfold.data.names import tidy
from fourfold.data.sources.header import check_width, unique_names
from fourfold.data.sources.text import Text
from fourfold.faults import DataError

BATCH_ROWS = 20_000
Row = dict[str, str | None]


def read_json_lines(text: Text, file: str) -> Cells:
    nested: set[str] = set()
    names: dict[str, None] = {}
    batches, lines = [], list[int]()
    rows = _rows(text, file, nested)
    while batch := dict(islice(rows, BATCH_ROWS)):
        for line, row in batch.items():
            if not row.keys() <= names.keys():
                names |= dict.fromkeys(row)
                check_width(len(names), f"{file}, line {line}")
        columns = {name: [row.get(name) for row in batch.values()] for name in names}
        batches.append(pl.DataFrame([_series(n, cells, file) for n, cells in columns.items()]))
        lines += batch
    if not batches:
        raise DataError(f"{file} has no rows.")
    frame = pl.concat(batches, how="diagonal")
    cells = Cells.of(unique_names(list(names), file), frame, pl.Series(lines), file, "line")
    return replace(cells, nested=frozenset(nested))


def _series(name: str, cells: list[str | None], file: str) -> pl.Series:
    try:
        return pl.Series(written_key(name), cells, pl.String, strict=True)
    except (UnicodeError, TypeError):
        raise DataError(
            f"{file}: column {name!a} holds half of a \\u escape pair.\nWrite the file again."
        ) from None


def _rows(text: Text, file: str, nested: set[str]) -> Iterator[tuple[int, Row]]:
    decoder = json.JSONDecoder(
        parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_object
    )
    for line, content in enumerate(text.lines(), 1):
        if content.isspace():
            continue
        try:
            if content.lstrip().startswith("["):
                raise ValueError("it starts a list")
            found = decoder.decode(content)
            if not isinstance(found, dict):
                raise ValueError("it holds no object")
            row = _flatten(found, nested)
        except (ValueError, RecursionError) as error:
            cause = error.msg if isinstance(error, json.JSONDecodeError) else error
            raise DataError(
                f"{file}, line {line} is not a row of JSON Lines: {cause}.\n"
                'Write one whole object on each line, such as {"label": 1, "score": 0.9}.'
            ) from None
        if row:
            yield line, row


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        keys = [key for key, _ in pairs]
        raise ValueError(f"the key {quoted(max(keys, key=keys.count))} appears twice")
    return found


def _flatten(found: dict[str, Any], nested: set[str], prefix: str = "") -> Row:
    row: Row = {}
    for key, value in found.items():
        name = prefix + key
        if isinstance(value, str):
            row[name] = value
        elif isinstance(value, dict):
            row |= _flatten(value, nested, f"{name}.")
        elif value is None:
            row[name] = None
        else:
            row[name] = json.dumps(value, ensure_ascii=False)
            if isinstance(value, list):
                nested.add(tidy(name))
    return row
