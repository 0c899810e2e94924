"""Times one function in a process of its own. Run as: entrant.py MODULE:FUNCTION PATH SECONDS.

The function imports and reads what it needs, and returns the work to time.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name

Answers = dict[str, float]
Work = Callable[[], Answers]
MOST_ROUNDS = 8
ENOUGH_SECONDS = 8


def time_rounds(work: Work, enough: float) -> dict[str, float | Answers]:
    """The first round only warms up, unless it is so slow that this makes no difference."""
    wall: list[float] = []
    cpu: list[float] = []
    while len(wall) < MOST_ROUNDS and sum(wall) < enough:
        started, spent = time.perf_counter(), time.process_time()
        answers = work()
        wall.append(time.perf_counter() - started)
        cpu.append(time.process_time() - spent)
    return {
        "seconds": statistics.median(wall[1:] or wall),
        "cpu_seconds": statistics.median(cpu[1:] or cpu),
        "answers": {name: float(value) for name, value in answers.items()},
    }


if __name__ == "__main__":
    entrant, path, enough = sys.argv[1:]
    print(json.dumps(time_rounds(resolve_name(entrant)(Path(path)), float(enough))))
