"""Compressed files, known by their first bytes."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from typing import Any

from fourfold.data.limits import MAX_UNPACKED_BYTES
from fourfold.data.sources.columnar import damaged
from fourfold.data.sources.parts import is_hidden
from fourfold.data.sources.text import Text
from fourfold.faults import DataError

STEP_BYTES = 2**24
DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    RuntimeError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
)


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


def unpacked(raw: Text, file: str) -> Text:
    first = raw.read(size=max(map(len, UNPACKERS)))
    unpack = next((f for mark, f in UNPACKERS.items() if first.startswith(mark)), None)
    if unpack is None:
        return raw
    packed, content = io.BytesIO(raw.read()), io.BytesIO()
    try:
        with unpack(packed) as stream:
            while content.tell() <= MAX_UNPACKED_BYTES and content.write(stream.read(STEP_BYTES)):
                pass
    except DAMAGE as error:
        raise damaged(file, error) from None
    if content.tell() > MAX_UNPACKED_BYTES:
        raise DataError(
            f"{file} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes.\n"
            "Save it as Parquet."
        )
    return Text(content.getvalue())
