"""One file on disk: its digest, its compression, its encoding and its format."""

import bz2
import codecs
import gzip
import hashlib
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import xxhash

from fourfold.config.data import DataConfig
from fourfold.data.cells import Cells
from fourfold.data.limits import MAX_UNPACKED_BYTES
from fourfold.data.sources.columnar import damaged, read_parquet
from fourfold.data.sources.delimited import read_delimited
from fourfold.data.sources.json_lines import read_json_lines
from fourfold.data.sources.parts import JSON_LINES, PARQUET, WORKBOOKS, is_hidden, suffix
from fourfold.data.sources.regular import LINE_END
from fourfold.data.sources.workbook import read_workbook
from fourfold.faults import ConfigError, DataError, PassingError

PARQUET_MARK = b"PAR1"
UNPACK_STEP = 2**24


@dataclass(frozen=True)
class File:
    name: str
    path: Path
    digest: str

    @classmethod
    def at(cls, path: Path, name: str) -> Self:
        with _reading(name), path.open("rb") as stream:
            digest = hashlib.file_digest(stream, xxhash.xxh3_128)
        return cls(name, path, digest.hexdigest())

    def verify(self) -> None:
        if self.at(self.path, self.name) != self:
            raise changed(self.name)

    def read(self, data: DataConfig, known: Collection[str]) -> Cells:
        with _reading(self.name), self.path.open("rb", buffering=0) as stream:
            if stream.read(len(PARQUET_MARK)) == PARQUET_MARK or suffix(self.name) in PARQUET:
                return read_parquet(str(self.path), self.name)
            stream.seek(0)
            content = stream.read()
        if xxhash.xxh3_128_hexdigest(content) != self.digest:
            raise changed(self.name)
        if not content:
            raise DataError(f"{self.name} is empty.\nCheck the job that writes it.")
        if self.path.suffix.lower() in WORKBOOKS:
            return read_workbook(content, self.name, data, known)
        text = _as_utf8(_unpack(content, self.name), data.encoding, self.name)
        if suffix(self.name) in (*JSON_LINES, ".json") or text.startswith(b'{"'):
            return read_json_lines(text, self.name)
        return read_delimited(text, self.name, data, known)


def changed(name: str) -> PassingError:
    return PassingError(f"{name} changed while it was read.\nRun again once it is written.")


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise changed(name) from None
    except PermissionError:
        raise ConfigError(f"data.path: you have no permission to read {name}.") from None
    except OSError as error:
        raise PassingError(f"{name} cannot be read: {error.strerror}.") from None


def _open_zip(packed: io.BytesIO) -> Any:
    archive = zipfile.ZipFile(packed)
    names = [name for name in archive.namelist() if not name.endswith("/") and not is_hidden(name)]
    if len(names) != 1:
        raise ValueError(f"it is an archive of {len(names)} files, not of one table")
    return archive.open(names[0])


def _open_zstd(packed: io.BytesIO) -> Any:
    import pyarrow

    return pyarrow.input_stream(packed, compression="zstd")


UNPACKERS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
    b"\x28\xb5\x2f\xfd": _open_zstd,
    b"PK\x03\x04": _open_zip,
}
DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)


def _unpack(content: bytes, name: str) -> bytes:
    unpack = next((f for mark, f in UNPACKERS.items() if content.startswith(mark)), None)
    if unpack is None:
        return content
    unpacked = io.BytesIO()
    try:
        with unpack(io.BytesIO(content)) as stream:
            while unpacked.tell() <= MAX_UNPACKED_BYTES and unpacked.write(
                stream.read(UNPACK_STEP)
            ):
                pass
    except DAMAGE as error:
        raise damaged(name, error) from None
    if unpacked.tell() > MAX_UNPACKED_BYTES:
        raise DataError(
            f"{name} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes.\n"
            "Save it as Parquet."
        )
    return unpacked.getvalue()


def _as_utf8(content: bytes, encoding: str, name: str) -> bytes:
    advice = "Set data.encoding to the file's encoding, such as cp1252, cp949 or utf-16."
    # ASCII is UTF-8 already, and decoding a large file takes a quarter as long as parsing it.
    if codecs.lookup(encoding).name != "utf-8" or not content.isascii():
        try:
            content = content.decode(encoding).removeprefix("\ufeff").encode()
        except UnicodeDecodeError as error:
            line = len(LINE_END.findall(content, 0, error.start)) + 1
            raise DataError(
                f"{name}, line {line}: the byte 0x{content[error.start]:02X} is not "
                f"{encoding}.\n{advice}"
            ) from None
    if re.match(rb"[^\r\n\0]*\0", content):
        raise DataError(f"{name}, line 1: a zero byte is not {encoding} text.\n{advice}")
    # DOS programs end a file with Ctrl-Z.
    return content.removesuffix(b"\x1a")
