"""The order of the stages, for Prefect and for direct runs."""

from typing import TYPE_CHECKING, Any

from fourfold.flows.untracked import untracked

if TYPE_CHECKING:
    from fourfold.flows.orchestrated import evaluation

__all__ = ["evaluation"]


def __getattr__(name: str) -> Any:
    # Importing Prefect takes seconds, which a direct run must not pay.
    if name not in __all__:
        raise AttributeError(name)
    with untracked():
        from fourfold.flows import orchestrated

    return getattr(orchestrated, name)
