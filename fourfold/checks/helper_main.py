"""The helper's process: batches come in, and their breaches go out."""

import os
import pickle
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from fourfold.faults import FourfoldError
from fourfold.importing import preload

ABSENT = ("boto3", "botocore", "pyspark", "sqlalchemy")
"""Great Expectations imports these if it can, for sources that we never give it."""
DEFERRED = ("altair", "scipy.stats")
"""It always imports these, for its charts and for a few tests of distributions."""


def _defer(name: str) -> None:
    """Put a stand-in in the module's place, which imports it once something in it is used."""
    stand_in = sys.modules[name] = ModuleType(name)

    def find(attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]
        return getattr(import_module(name), attribute)

    vars(stand_in)["__getattr__"] = find


def main() -> None:
    # Whatever a library prints must not mix with the answer.
    answer = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.modules.update(dict.fromkeys(ABSENT))  # type: ignore[arg-type]
    for name in DEFERRED:
        _defer(name)
    preload("fourfold.checks.suite")
    from fourfold.checks.suite import judging

    with judging() as judge:
        while sys.stdin.buffer.peek():  # type: ignore[union-attr]
            try:
                found: object = judge(pickle.load(sys.stdin.buffer))
            except FourfoldError as error:
                found = error
            pickle.dump(found, answer)
            answer.flush()


if __name__ == "__main__":
    main()
