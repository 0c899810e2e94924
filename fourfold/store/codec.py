"""Writes what a stage returns as JSON, with arrays and frames in files beside it. No pickle.

This is the cache's format, which any release may change. Run folders do not use it.
"""

import dataclasses
import json
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import polars as pl
from pydantic import BaseModel

INDEX = "value.json"
MAX_MAPPED_BYTES = 2**30
"""What a process has read of a mapped file counts as its memory, so larger ones are scanned."""


def dump(value: object, folder: Path) -> None:
    paths = (folder / str(number) for number in count())
    (folder / INDEX).write_text(json.dumps(_encode(value, paths)), encoding="utf-8")


def restore(folder: Path) -> Any:
    return _decode(json.loads((folder / INDEX).read_bytes()), folder)


def saved_in(folder: Path) -> Path:
    """Where a value that saves itself, such as a model, put its files."""
    _, _, name = json.loads((folder / INDEX).read_bytes())
    return folder / name


def _encode(value: Any, paths: Iterator[Path]) -> Any:
    name = f"{type(value).__module__}:{type(value).__qualname__}"
    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case list() | tuple():
            return [type(value).__name__, [_encode(item, paths) for item in value]]
        case dict():
            return ["dict", {key: _encode(item, paths) for key, item in value.items()}]
        case np.ndarray():
            np.save(path := next(paths).with_suffix(".npy"), value, allow_pickle=False)
            return ["array", path.name]
        case pl.DataFrame() | pl.LazyFrame():
            # Given a path, Polars truncates the new file, and ext4 then sends it to disk at once.
            with (path := next(paths).with_suffix(".arrow")).open("wb") as file:
                value.lazy().sink_ipc(file)
            return ["lazy" if isinstance(value, pl.LazyFrame) else "frame", path.name]
        case BaseModel():
            return ["section", name, value.model_dump(mode="json", exclude_unset=True)]
        case _ if hasattr(value, "save"):
            (path := next(paths)).mkdir()
            value.save(path)
            return ["saved", name, path.name]
    fields = dataclasses.fields(value)
    return ["record", name, {f.name: _encode(getattr(value, f.name), paths) for f in fields}]


def _decode(node: Any, folder: Path) -> Any:
    match node:
        case ["list", items]:
            return [_decode(item, folder) for item in items]
        case ["tuple", items]:
            return tuple(_decode(item, folder) for item in items)
        case ["dict", items]:
            return {key: _decode(item, folder) for key, item in items.items()}
        case ["array", file]:
            return np.load(folder / file)
        case ["lazy", file]:
            return _lazy(folder / file)
        case ["frame", file]:
            return pl.scan_ipc(folder / file, glob=False).collect()
        case ["section", name, content]:
            return _our_class(name).model_validate(content)
        case ["saved", name, file]:
            return _our_class(name).open(folder / file)
        case ["record", name, fields]:
            return _our_class(name)(**_decode(["dict", fields], folder))
    return node


def _lazy(path: Path) -> pl.LazyFrame:
    """A scan copies each column and checks its text at every reading; a mapping does neither."""
    if path.stat().st_size > MAX_MAPPED_BYTES:
        return pl.scan_ipc(path, glob=False)
    import pyarrow

    with pyarrow.memory_map(str(path)) as mapped:
        rows = pyarrow.ipc.open_file(mapped).read_all()
    return pl.DataFrame(pl.from_arrow(rows, rechunk=False)).lazy()


def _our_class(name: str) -> Any:
    # A store may be shared, so its files must not be able to name just any callable.
    found = resolve_name(name) if name.startswith("fourfold.") else None
    if not isinstance(found, type) or not found.__module__.startswith("fourfold."):
        raise TypeError(f"The cache cannot hold a {name}.")
    return found
