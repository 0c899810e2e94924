"""The user's own metrics, named in the config as `module:function`."""

import hashlib
import importlib
import inspect
import math
import sys
import threading
from collections.abc import Callable
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from fourfold.config.metrics import OwnMetric
from fourfold.faults import ConfigError, suggestion
from fourfold.metrics.metric import Metric, Reading
from fourfold.metrics.sample import Sample

_IMPORTING = threading.RLock()
"""Stages run side by side, and none may see a module that is half run."""


class OwnMetricError(ConfigError):
    """The user's function failed. On a slice or a resample, that only leaves a value out."""


def _root(path: Path) -> Path:
    """The folder from which a file's own imports are found."""
    return next(folder for folder in path.parents if not (folder / "__init__.py").is_file())


def _helpers(path: Path) -> dict[str, Path]:
    """The modules beside a file that it imports, by name."""
    finder = ModuleFinder([str(_root(path))])
    finder.import_hook(".".join(path.relative_to(_root(path)).with_suffix("").parts))
    found = {name: _file(module) for name, module in finder.modules.items()}
    return {name: file for name, file in found.items() if file and file != path}


def _file(module: object) -> Path | None:
    file = getattr(module, "__file__", None)
    return Path(file).resolve() if file else None


def _set_aside(helpers: dict[str, Path]) -> dict[str, ModuleType]:
    """Python would serve a helper as it was when first imported, whatever its file says now."""
    loaded = [name for name in helpers if name in sys.modules]
    for name in loaded:
        if (other := _file(sys.modules[name])) != helpers[name]:
            raise ImportError(f"{name} is already imported from {other}. Rename {helpers[name]}.")
    return {name: sys.modules.pop(name) for name in loaded}


def _module(source: str) -> ModuleType:
    if not source.endswith(".py"):
        return importlib.import_module(source)
    path = Path(source)
    code = compile(path.read_bytes(), source, "exec")
    helpers = _helpers(path)
    content = b"".join(bytes(f) + f.read_bytes() for f in sorted({path, *helpers.values()}))
    # Named by its content and compiled here, so that an edited file is never served stale.
    family = f"fourfold_metric_{hashlib.sha256(bytes(path)).hexdigest()}_"
    name = family + hashlib.sha256(content).hexdigest()
    with _IMPORTING:
        if name not in sys.modules:
            if str(_root(path)) not in sys.path:
                sys.path.append(str(_root(path)))
            aside = _set_aside(helpers)
            older = [sys.modules.pop(key) for key in list(sys.modules) if key.startswith(family)]
            module = sys.modules[name] = ModuleType(name)
            module.__file__ = source
            module.__package__ = ".".join(path.parent.relative_to(_root(path)).parts)
            try:
                exec(code, vars(module))
            except BaseException:
                del sys.modules[name]
                raise
            finally:
                # On a first load the caller imported them, and may still need them.
                sys.modules.update({} if older else aside)
        return sys.modules[name]


def _load(name: str, own: OwnMetric) -> tuple[ModuleType, Callable[..., Any]]:
    source, _, attribute = own.function.rpartition(":")
    try:
        module = _module(source)
    except (Exception, SystemExit) as error:
        raise ConfigError(
            f"metrics.{name}: cannot import {source}: {type(error).__name__}: {error}\n"
            "Put the module beside the config file, or install it."
        ) from error
    if not callable(function := getattr(module, attribute, None)):
        names = [key for key, item in vars(module).items() if callable(item) and key[0] != "_"]
        hint = suggestion(attribute, names)
        raise ConfigError(f'metrics.{name}: {source} has no function "{attribute}". {hint}')
    return module, function


def source_digest(name: str, own: OwnMetric) -> str:
    """A hash of the named module, and of the file that defines the function."""
    module, function = _load(name, own)
    digest = hashlib.sha256(module.__name__.encode())
    for home in (module, inspect.getmodule(function)):
        if (file := getattr(home, "__file__", None)) and Path(file).is_file():
            digest.update(Path(file).read_bytes())
    return digest.hexdigest()


def own_metric(name: str, own: OwnMetric) -> Metric:
    function = _load(name, own)[1]
    try:
        parameters = set(inspect.signature(function).parameters)
    except ValueError:
        parameters = set()

    def read(sample: Sample) -> Reading:
        assert sample.segments.count == 1, "the function takes one set of rows at a time"
        p = sample.predictions
        extras: dict[str, object] = {"classes": p.classes} if "classes" in parameters else {}
        if p.weight is not None:
            if "sample_weight" not in parameters:
                raise ConfigError(
                    f"metrics.{name}: the rows have weights, which {own.function} would ignore. "
                    "Give it a parameter named sample_weight."
                )
            extras["sample_weight"] = p.weight.copy()
        output = sample.score if own.takes == "score" else p.prediction
        # Copies, as wide as users expect: the function may sum them, or change them in place.
        arrays = [a.astype(float if a.dtype.kind == "f" else int) for a in (p.label, output)]
        try:
            value = function(*arrays, **extras)
            return Reading(np.array([math.nan if value is None else float(value)]))
        except (Exception, SystemExit) as error:
            raise OwnMetricError(
                f"metrics.{name}: {own.function} failed: {type(error).__name__}: {error}\n"
                f"It is called with the labels and the {own.takes}s, and must return one number."
            ) from error

    return Metric(
        name=name,
        meaning=(inspect.getdoc(function) or own.function).splitlines()[0],
        tasks=("binary", "multiclass", "regression"),
        read=read,
        needs=own.takes,
        higher_is_better=own.better == "higher",
        lowest=-math.inf,
        highest=math.inf,
        scale="linear",
        own=True,
    )
