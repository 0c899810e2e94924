"""Times one function in a process of its own. Run as: entrant.py MODULE:FUNCTION PATH.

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


def median_seconds(work: Work) -> tuple[float, Answers]:
    """The first round only warms up, unless it is so slow that this makes no difference."""
    rounds: list[float] = []
    while len(rounds) < MOST_ROUNDS and sum(rounds) < ENOUGH_SECONDS:
        started = time.perf_counter()
        answers = work()
        rounds.append(time.perf_counter() - started)
    return statistics.median(rounds[1:] or rounds), answers


if __name__ == "__main__":
    seconds, answers = median_seconds(resolve_name(sys.argv[1])(Path(sys.argv[2])))
    print(json.dumps({"seconds": seconds, "answers": {k: float(v) for k, v in answers.items()}}))
