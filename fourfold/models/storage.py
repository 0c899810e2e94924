"""Models on disk: a zip of one JSON document and the plain arrays that it points to.

Nothing in it is code. The names in `_PARTS` and their fields are the format: a change to them, or
to what an encoder computes, needs a new format number and a way to read the old one.
"""

import json
import zipfile
import zlib
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from fourfold.data.table import Column
from fourfold.faults import DataError
from fourfold.models.boosting import Boosted
from fourfold.models.calibration import Isotonic, Sigmoid
from fourfold.models.categories import Category
from fourfold.models.design import Design
from fourfold.models.estimators import Estimator
from fourfold.models.fitting import Constant, Fitted
from fourfold.models.inputs import Derived, Inputs
from fourfold.models.linear import Linear
from fourfold.models.numbers import Number, Time
from fourfold.models.text import Words
from fourfold.models.trees import Trees

FORMAT = 1
_DOCUMENT = "model.json"
_PARTS: dict[str, Any] = {
    "column": Column, "derived": Derived, "inputs": Inputs,
    "number": Number, "time": Time, "category": Category, "words": Words, "design": Design,
    "linear": Linear, "trees": Trees, "xgboost": Boosted, "sklearn": Estimator,
    "sigmoid": Sigmoid, "isotonic": Isotonic, "constant": Constant, "fitted": Fitted,
}  # fmt: skip
_NAMES = {part: name for name, part in _PARTS.items()}


def write(path: Path, content: dict[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        packed = {name: _pack(value, archive) for name, value in content.items()}
        with archive.open(_DOCUMENT, "w") as file:
            file.write(json.dumps({"format": FORMAT, **packed}, allow_nan=False).encode())


def read(path: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            document = json.loads(archive.read(_DOCUMENT))
            if document.pop("format") == FORMAT:
                return {name: _unpack(value, archive) for name, value in document.items()}
    except FileNotFoundError:
        raise DataError(f"{path.parent} holds no stored model.") from None
    except (zipfile.BadZipFile, zlib.error, LookupError, TypeError, ValueError) as error:
        raise DataError(f"{path} is damaged ({error}). Train the model again.") from None
    raise DataError(f"{path} was written by a later release of fourfold. Upgrade to open it.")


def _pack(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, np.ndarray | bytes):
        is_array = isinstance(value, np.ndarray)
        name = f"{len(archive.filelist)}.{'npy' if is_array else 'bin'}"
        with archive.open(name, "w", force_zip64=True) as file:
            if isinstance(value, bytes):
                file.write(value)
            else:
                np.save(file, value, allow_pickle=False)
        return {"is": "array" if is_array else "bytes", "file": name}
    if sparse.issparse(value):
        cells = _pack((value.data, value.indices, value.indptr), archive)
        return {"is": "csr", "cells": cells, "shape": value.shape}
    if type(value) in _NAMES:
        packed = {field.name: _pack(getattr(value, field.name), archive) for field in fields(value)}
        return {"is": _NAMES[type(value)], **packed}
    if isinstance(value, tuple):
        return [item if isinstance(item, str) else _pack(item, archive) for item in value]
    return value


def _unpack(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, list):
        return tuple(_unpack(item, archive) for item in value)
    if not isinstance(value, dict):
        return value
    content = {name: _unpack(item, archive) for name, item in value.items()}
    match content.pop("is"):
        case "bytes":
            return archive.read(content["file"])
        case "array":
            with archive.open(content["file"]) as file:
                return np.lib.format.read_array(file, allow_pickle=False)
        case "csr":
            matrix = sparse.csr_array(content["cells"], shape=content["shape"])
            matrix.check_format()
            return matrix
        case name:
            return _PARTS[name](**content)
