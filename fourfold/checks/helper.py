"""A process that imports Great Expectations and runs one suite, beside the one that loads the data.

That import takes longer than loading a million rows, and a thread would hold the interpreter's
lock for all of it. The top of this module imports nothing slow, so that the helper starts first.
"""

import functools
import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fourfold.checks.batch import Batch, Breach, Judge
from fourfold.faults import PassingError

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
    try:
        yield
    finally:
        with suppress(ValueError):
            _WAITING.remove(process)
        process.kill()
        process.wait()
        assert process.stdin and process.stdout
        process.stdout.close()
        with suppress(BrokenPipeError):
            process.stdin.close()


def _is_imported() -> bool:
    return "great_expectations" in sys.modules


@contextmanager
def any_judge() -> Iterator[Judge]:
    """The helper if one is waiting, and else Great Expectations in this process."""
    try:
        process = _WAITING.pop()
    except IndexError:
        process = None
    if process is None:
        from fourfold.checks.suite import judging

        with judging() as judge:
            yield judge
        return
    try:
        yield functools.partial(_ask, process)
    finally:
        process.kill()


def _ask(process: subprocess.Popen[bytes], batch: Batch) -> Breach | None:
    assert process.stdin and process.stdout
    try:
        pickle.dump(batch, process.stdin)
        process.stdin.flush()
        answer: Breach | Exception | None = pickle.load(process.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        raise PassingError("The process that checks the data ended early") from None
    if isinstance(answer, Exception):
        raise answer
    return answer
