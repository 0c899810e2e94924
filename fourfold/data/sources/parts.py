"""The files of one table: finding them, and joining their cells."""

import glob
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from urllib.parse import unquote

import polars as pl

from fourfold.data.cells import Cells, quoted, written, written_key
from fourfold.data.names import match_name
from fourfold.faults import ConfigError, DataError, suggestion

PACKED = (".gz", ".bz2", ".xz", ".zst", ".zip")
PARQUET = (".parquet", ".pq")
JSON_LINES = (".jsonl", ".ndjson")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLES = (".csv", ".tsv", *PARQUET, *JSON_LINES, *WORKBOOKS)
UNFINISHED = (".tmp", ".part", ".partial", ".crdownload", ".crc")
HIDDEN = (".", "_", "~$")
EMPTY_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def suffix(name: str) -> str:
    """The ending that tells a file's format, seen through its compression."""
    path = PurePath(name.lower())
    return path.with_suffix("").suffix if path.suffix in PACKED else path.suffix


def is_hidden(relative: str) -> bool:
    names = PurePath(relative).parts
    return any(name.startswith(HIDDEN) and "=" not in name for name in names)


def in_order(names: Iterable[str]) -> list[str]:
    """Sorted as people count: part-2 before part-10."""
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(30), name), name))


def list_files(pattern: str) -> dict[str, Path]:
    """The files that `data.path` means now, by their names in messages. There may be none."""
    path = Path(pattern)
    if path.is_file():
        return {path.name: path}
    # What exists is no pattern, although a folder may be called "data [old]".
    root = next(folder for folder in (path, *path.parents) if folder.is_dir())
    inside = "**/*" if root == path else str(path.relative_to(root))
    names = [
        name
        for name in glob.glob(inside, root_dir=root, recursive=True)  # noqa: PTH207
        if (root / name).is_file()
        and not name.endswith(UNFINISHED)
        and (not is_hidden(name) or is_hidden(inside))
        and (root != path or suffix(name) in TABLES)
    ]
    return {name: root / name for name in in_order(names)}


def no_files(pattern: str) -> ConfigError:
    path = Path(pattern)
    if path.is_dir():
        return ConfigError(
            f"data.path: the folder {path} has no file that ends in {', '.join(TABLES)}.\n"
            "Name other files with a pattern such as *.txt."
        )
    beside = [file.name for file in path.parent.iterdir()] if path.parent.is_dir() else []
    hint = suggestion(path.name, sorted(name for name in beside if suffix(name) in TABLES))
    return ConfigError(f"data.path: there is no file {path}. {hint}".strip())


def partitions(name: str) -> dict[str, str | None]:
    """The columns that folders such as `month=3/` give to the files in them."""
    pairs = (folder.split("=", 1) for folder in PurePath(name).parent.parts if "=" in folder)
    return {key: None if value == EMPTY_PARTITION else unquote(value) for key, value in pairs}


def join(parts: Sequence[Cells]) -> Cells:
    """One table of parts whose columns may differ in order, letter case and stored type."""
    parts = [_with_partitions(part) for part in parts]
    if len(parts) == 1:
        return parts[0]
    spelt = [_align(part, parts[0]) for part in parts]
    types = {
        name: _common_type({p.types[own[name]] for p, own in zip(parts, spelt, strict=True)})
        for name in parts[0].types
    }
    frames = [
        part.frame.select(
            *(written(own[n]).cast(dtype).alias(written_key(n)) for n, dtype in types.items()),
            "line",
            part=pl.lit(index, pl.Int32),
        )
        for index, (part, own) in enumerate(zip(parts, spelt, strict=True))
    ]
    return Cells(
        frame=pl.concat(frames),
        types=types,
        parts=tuple(part.parts[0] for part in parts),
        unit=parts[0].unit,
        held=all(part.held for part in parts),
        nested=parts[0].nested,
    )


def _with_partitions(part: Cells) -> Cells:
    added = {k: v for k, v in partitions(part.parts[0]).items() if k and k not in part.types}
    frame = part.frame.with_columns(
        pl.lit(value, pl.String).alias(written_key(name)) for name, value in added.items()
    )
    return replace(part, frame=frame, types={**part.types, **dict.fromkeys(added, pl.String())})


def _align(part: Cells, first: Cells) -> dict[str, str]:
    """This part's spelling of each of the first part's names."""
    for has, lacks in ((first, part), (part, first)):
        for name in has.types:
            if match_name(name, lacks.types) is None:
                raise DataError(
                    f"{lacks.parts[0]} has no column {quoted(name)}, which {has.parts[0]} has.\n"
                    "Give all parts the same columns, or narrow data.path to those that agree."
                )
    return {name: match_name(name, part.types) or name for name in first.types}


def _common_type(types: set[pl.DataType]) -> pl.DataType:
    """Text loses nothing: a Float32 0.7 cast to Float64 would fall below a threshold of 0.7."""
    if len(types) == 1:
        return next(iter(types))
    if all(dtype.is_integer() and dtype != pl.UInt64 for dtype in types):
        return pl.Int64()
    return pl.String()
