"""UTF-8 text that can be read again and again, so that a large file is never held whole."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from fourfold.faults import DataError

LINE_END = re.compile(rb"\r\n|\r|\n")
DOS_END = b"\x1a"
ENCODING_ADVICE = "Set data.encoding to the file's encoding, such as cp1252, cp949 or utf-16."


@dataclass(frozen=True)
class Text:
    source: Path | bytes

    def open(self) -> BinaryIO:
        return io.BytesIO(self.source) if isinstance(self.source, bytes) else self.source.open("rb")

    def read(self, start: int = 0, size: int = -1) -> bytes:
        with self.open() as stream:
            stream.seek(start)
            return stream.read(size)

    def lines(self, above: int = 0) -> Iterator[str]:
        """The lines below the first so many, each with its line end."""
        with io.TextIOWrapper(self.open(), "utf-8", newline="") as stream:
            yield from islice(stream, above, None)

    def offset(self, lines: int) -> int:
        """Where the text goes on after this many lines."""
        return sum(len(line.encode()) for line in islice(self.lines(), lines))


def as_utf8(raw: Text, encoding: str, file: str) -> Text:
    """Text that is UTF-8 already is left where it is, and checked as it is read."""
    with raw.open() as stream:
        first = stream.read(len(codecs.BOM_UTF8))
        stream.seek(max(0, stream.seek(0, io.SEEK_END) - 1))
        marked = first == codecs.BOM_UTF8 or stream.read() == DOS_END
    if marked or codecs.lookup(encoding).name != "utf-8":
        content = decoded(raw, encoding, file).removeprefix("\ufeff").encode()
        raw = Text(content.removesuffix(DOS_END))
    if "\0" in next(raw.lines(), ""):
        raise DataError(f"{file}, line 1: a zero byte is not {encoding} text.\n{ENCODING_ADVICE}")
    return raw


def decoded(raw: Text, encoding: str, file: str) -> str:
    content = raw.read()
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        line = len(LINE_END.findall(content, 0, error.start)) + 1
        raise DataError(
            f"{file}, line {line}: the byte 0x{content[error.start]:02X} is not "
            f"{encoding}.\n{ENCODING_ADVICE}"
        ) from None
