"""One file on disk: its digest, and the reader for its format."""

import hashlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import xxhash

from fourfold.config.data import DataConfig
from fourfold.data.cells import Cells
from fourfold.data.sources.columnar import read_parquet
from fourfold.data.sources.delimited import read_delimited
from fourfold.data.sources.json_lines import read_json_lines
from fourfold.data.sources.packing import unpacked
from fourfold.data.sources.parts import JSON_LINES, PARQUET, WORKBOOKS, suffix
from fourfold.data.sources.text import Text, as_utf8, decoded
from fourfold.data.sources.workbook import read_workbook
from fourfold.faults import ConfigError, DataError, PassingError

PARQUET_MARK = b"PAR1"


@dataclass(frozen=True)
class File:
    name: str
    path: Path
    stamp: tuple[int, int]
    """Its size and its time. They show a rewrite that ended with the same content."""
    digest: str

    @classmethod
    def at(cls, path: Path, name: str) -> Self:
        with _reading(name):
            stamp = _stamp(path)
            with path.open("rb") as stream:
                digest = hashlib.file_digest(stream, xxhash.xxh3_128)
        return cls(name, path, stamp, digest.hexdigest())

    def verify(self) -> None:
        if self.at(self.path, self.name) != self:
            raise changed(self.name)

    def read(self, data: DataConfig, known: Collection[str]) -> Cells:
        with _reading(self.name):
            try:
                return self._cells(Text(self.path), data, known)
            finally:
                # Half of a file that is being written is a passing fault, not bad data.
                if _stamp(self.path) != self.stamp:
                    raise changed(self.name)

    def _cells(self, raw: Text, data: DataConfig, known: Collection[str]) -> Cells:
        first = raw.read(size=len(PARQUET_MARK))
        if first == PARQUET_MARK or suffix(self.name) in PARQUET:
            return read_parquet(str(self.path), self.name)
        if not first:
            raise DataError(f"{self.name} is empty.\nCheck the job that writes it.")
        if self.path.suffix.lower() in WORKBOOKS:
            return read_workbook(raw.read(), self.name, data, known)
        raw = unpacked(raw, self.name)
        try:
            text = as_utf8(raw, data.encoding, self.name)
            if suffix(self.name) in (*JSON_LINES, ".json") or text.read(size=2) == b'{"':
                return read_json_lines(text, self.name)
            return read_delimited(text, self.name, data, known)
        except UnicodeDecodeError:
            # Only a decoding from the start knows the line. If it passes, the bytes are new.
            decoded(raw, data.encoding, self.name)
            raise changed(self.name) from None


def changed(name: str) -> PassingError:
    return PassingError(f"{name} changed while it was read.\nRun again once it is written.")


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise changed(name) from None
    except PermissionError:
        raise ConfigError(f"data.path: you have no permission to read {name}.") from None
    except OSError as error:
        raise PassingError(f"{name} cannot be read: {error.strerror or error}.") from None
