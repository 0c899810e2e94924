"""The difference between two estimates that were made apart."""

import math

from fourfold.records.performance import Comparison, Estimate


def unpaired(metric: str, a: Estimate, b: Estimate) -> Comparison:
    """`b` minus `a`, by Newcombe's method, which squares and adds the intervals' arms.

    It takes the two as independent, so the interval is on the wide side when they share rows.
    """
    if a.value is None or b.value is None:
        difference = Estimate(None, note=a.note if a.value is None else b.note)
    elif a.low is None or a.high is None or b.low is None or b.high is None:
        difference = Estimate(b.value - a.value, note=a.note if a.low is None else b.note)
    else:
        gap = b.value - a.value
        below = math.hypot(b.value - b.low, a.high - a.value)
        above = math.hypot(b.high - b.value, a.value - a.low)
        difference = Estimate(gap, gap - below, gap + above)
    return Comparison(metric=metric, a=a.value, b=b.value, difference=difference)
