"""A process that imports Great Expectations and runs one suite, beside the one that loads the data.

That import takes longer than loading a million rows, and a thread would hold the interpreter's
lock for all of it. The top of this module imports nothing slow, so that the helper starts first.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from fourfold.faults import PassingError

if TYPE_CHECKING:
    from fourfold.checks.rules import Breach, Rule
    from fourfold.data.table import Table

_WAITING: list[subprocess.Popen[bytes]] = []


@contextmanager
def helping() -> Iterator[None]:
    """The next suite of this process runs in a helper, which starts now, unless none is needed."""
    if _is_imported():
        yield
        return
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.helper_main"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if os.environ.get("FOURFOLD_DEBUG") else subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
        # Ctrl-C is ours to handle. If we die, the helper ends as its input closes.
        process_group=0,
    )
    _WAITING.append(process)
    with process:
        try:
            yield
        finally:
            with suppress(ValueError):
                _WAITING.remove(process)
            process.kill()


def _is_imported() -> bool:
    return "great_expectations" in sys.modules


def find_breaches(table: "Table", rules: Sequence["Rule"], most_rows: int) -> list["Breach"]:
    """What `run_suite` gives: in the helper if one is waiting, and else in this process."""
    try:
        process = _WAITING.pop()
    except IndexError:
        from fourfold.checks.suite import run_suite

        return run_suite(table, rules, most_rows)
    # A copy has none of the columns that the table has read and kept.
    answer, _ = process.communicate(pickle.dumps((replace(table), rules, most_rows)))
    if process.returncode:
        raise PassingError("The process that checks the data ended early")
    if isinstance(found := pickle.loads(answer), Exception):
        raise found
    return list(found)
