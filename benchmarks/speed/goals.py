"""A measured figure against its goal, and whether two sides gave the same answers."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from benchmarks.speed.entrant import Answers
from benchmarks.speed.timing import Timing


@dataclass(frozen=True)
class Line:
    job: str
    ours: Timing | None
    rival: str
    other: Timing | None
    figure: str
    goal: str
    is_met: bool
    disagreement: str = ""


def faster(job: str, ours: Timing, rival: str, other: Timing, goal: float | None) -> Line:
    ratio = other.seconds / ours.seconds
    figure = f"{ratio:.0f}x" if ratio >= 20 else f"{ratio:.1f}x"
    return Line(job, ours, rival, other, figure, f"{goal}x" if goal else "", ratio >= (goal or 0))


def within(job: str, ours: Timing, rival: str, other: Timing, times: float) -> Line:
    ratio = ours.seconds / other.seconds
    return Line(job, ours, rival, other, f"{ratio:.2f} of it", f"{times:.2g}", ratio <= times)


def costs(job: str, ours: Timing, rival: str, other: Timing, seconds: float) -> Line:
    extra = ours.seconds - other.seconds
    return Line(job, ours, rival, other, f"{extra:+.1f} s", f"+{seconds} s", extra <= seconds)


def takes(job: str, ours: Timing, seconds: float) -> Line:
    figure = f"{ours.seconds:.2f} s"
    return Line(job, ours, "", None, figure, f"{seconds} s", ours.seconds <= seconds)


def no_lower(ours: Answers, rival: str, theirs: Answers) -> Iterator[Line]:
    for name, value in ours.items():
        figure = f"{value:.4f} against {theirs[name]:.4f}"
        yield Line(
            f"ROC-AUC of {name}", None, rival, None, figure, "no lower", value >= theirs[name]
        )


def differing(ours: Answers, theirs: Answers, tolerance: float) -> str:
    """The tolerance is relative for answers above 1."""
    close = {"rel_tol": tolerance, "abs_tol": tolerance}
    odd = [name for name in ours if not math.isclose(ours[name], theirs[name], **close)]
    return _listed(odd, ours, theirs)


def lower(ours: Answers, theirs: Answers, tolerance: float) -> str:
    return _listed([name for name in ours if ours[name] < theirs[name] - tolerance], ours, theirs)


def _listed(names: list[str], ours: Answers, theirs: Answers) -> str:
    return "; ".join(f"{name} is {ours[name]:.7g} against {theirs[name]:.7g}" for name in names)
