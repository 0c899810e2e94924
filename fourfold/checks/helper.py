"""A process that imports Great Expectations and judges one table, beside the one that loads it.

That import takes longer than loading a million rows, and a thread would hold the interpreter's
lock for all of it. The top of this module imports nothing slow, so that the helper starts first.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from fourfold.checks.batch import Batch, Breach, Judge
from fourfold.faults import FourfoldError, PassingError


class _Helper:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.helper_main"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if os.environ.get("FOURFOLD_DEBUG") else subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"},
            # Ctrl-C is ours to handle. If we die, the helper ends as its input closes.
            process_group=0,
        )
        self.is_dismissed = False

    def judge(self, batch: Batch) -> Breach | None:
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(batch, self.process.stdin)
            self.process.stdin.flush()
            answer: Breach | Exception | None = pickle.load(self.process.stdout)
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            fault = FourfoldError if self.is_dismissed else PassingError
            raise fault("The process that checks the data ended early") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def dismiss(self) -> None:
        self.is_dismissed = True
        with suppress(BrokenPipeError), self.process:
            self.process.kill()
            self.process.wait()


_WAITING: list[_Helper] = []


@contextmanager
def helping() -> Iterator[None]:
    """The next table of this process goes to a helper, which starts now, unless none is needed."""
    if _is_imported():
        yield
        return
    _WAITING.append(helper := _Helper())
    try:
        yield
    finally:
        with suppress(ValueError):
            _WAITING.remove(helper)
        helper.dismiss()


def has_helper() -> bool:
    return bool(_WAITING)


def _is_imported() -> bool:
    return "great_expectations" in sys.modules


@contextmanager
def any_judge() -> Iterator[Judge]:
    """The helper if one is waiting, and else Great Expectations in this process."""
    try:
        helper = _WAITING.pop()
    except IndexError:
        helper = None
    if helper is None:
        from fourfold.checks.suite import judging

        with judging() as judge:
            yield judge
        return
    try:
        yield helper.judge
    finally:
        helper.dismiss()
