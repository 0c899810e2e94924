"""How good a model is, where it is wrong, and whether a change really helped."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fourfold.faults import ConfigError, DataError, FourfoldError, GateError

if TYPE_CHECKING:
    from fourfold.analysis.arrays import find_slices
    from fourfold.api import evaluate, load
    from fourfold.metrics.arrays import compare, measure

__all__ = [
    "ConfigError", "DataError", "FourfoldError", "GateError", "compare", "evaluate", "find_slices",
    "load", "measure",
]  # fmt: skip

_HOMES = {
    "compare": "metrics.arrays",
    "evaluate": "api",
    "find_slices": "analysis.arrays",
    "load": "api",
    "measure": "metrics.arrays",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `fourfold --help` loads no numerical library.
    if name not in _HOMES:
        raise AttributeError(f"module 'fourfold' has no attribute {name!r}")
    return getattr(import_module(f"fourfold.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
