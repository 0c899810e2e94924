"""Where a table comes from, and a digest of its content that costs no parsing."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import polars as pl
import xxhash

from fourfold.config.data import DataConfig, SqlSource
from fourfold.data.cells import Cells
from fourfold.data.sources.columnar import read_columnar
from fourfold.data.sources.database import QUERY, asks_for_order, in_any_order, run_query
from fourfold.data.sources.files import File
from fourfold.data.sources.parts import join, list_files, no_files, partitions
from fourfold.data.sources.s3 import list_objects

DIGEST_ROWS = 100_000


class Part(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def digest(self) -> str: ...

    def verify(self) -> None: ...

    def read(self, data: DataConfig, known: Collection[str]) -> Cells: ...


@dataclass(frozen=True)
class Rows:
    """The rows of a query, which runs only once."""

    name: str
    frame: pl.DataFrame
    digest: str

    def verify(self) -> None:
        """Rows in memory cannot change."""

    def read(self, data: DataConfig, known: Collection[str]) -> Cells:
        return read_columnar(self.frame.lazy(), self.name, held=True)


@dataclass(frozen=True)
class Source:
    parts: tuple[Part, ...]

    @property
    def digest(self) -> str:
        """Equal for equal content, wherever the files lie."""
        content = [(part.digest, partitions(part.name)) for part in self.parts]
        return xxhash.xxh3_128_hexdigest(json.dumps(content).encode())

    def verify(self) -> None:
        """Raise PassingError if the content is no longer the digest's.

        Parquet is read lazily, so call this after a table's frame has been collected or sunk.
        """
        for part in self.parts:
            part.verify()

    def read(self, data: DataConfig, known: Collection[str]) -> Cells:
        """`known` holds folded names of columns, by which a header is told from a title."""
        return join([part.read(data, known) for part in self.parts])


def open_source(data: DataConfig) -> Source:
    if data.sql is not None:
        return _query_source(data.sql)
    if "://" in (path := data.path or ""):
        return Source(list_objects(path))
    if not (files := list_files(path)):
        raise no_files(path)
    return Source(tuple(File.at(file, name) for name, file in files.items()))


def source_files(data: DataConfig) -> list[Path]:
    """The local files that the config means now; none for a query or for S3."""
    if data.path is None or "://" in data.path:
        return []
    return list(list_files(data.path).values())


def _query_source(sql: SqlSource) -> Source:
    """The order in which a database happens to return rows changes neither rows nor digest."""
    rows = run_query(sql)
    content = in_any_order(rows)
    if asks_for_order(sql.query):
        return Source((Rows(QUERY, rows, _digest(content, order=sql.query)),))
    return Source((Rows(QUERY, content, _digest(content)),))


def _digest(frame: pl.DataFrame, order: str = "") -> str:
    """Of the values as text, since equal frames can lie differently in memory."""
    cells = read_columnar(frame.lazy(), QUERY, held=True)
    digest = xxhash.xxh3_128(f"{cells.types}{order}".encode())
    for rows in cells.frame.collect().iter_slices(DIGEST_ROWS):
        digest.update(rows.write_csv().encode())
    return digest.hexdigest()
