"""Numbers written with only the digits that their intervals support."""

import math

from fourfold.records.performance import Estimate

ABSENT = "n/a"
PERCENTAGES = frozenset({"mape", "wape"})
"""Metrics that are stored as fractions and shown as percentages."""
_SIGNIFICANT = 3
"""The digits of a number that has no interval."""
_MOST_DECIMALS = 9
_MOST_WHOLE_DIGITS = 15


def digits(
    figure: Estimate | float | None, metric: str = "", interval: bool = True, signed: bool = False
) -> str:
    """Text such as `0.812 (0.794 to 0.829)`: enough digits for two of the interval's width.

    `interval=False` leaves the brackets out, and `signed=True` writes a difference's plus sign.
    """
    estimate = figure if isinstance(figure, Estimate) else Estimate(figure)
    if estimate.value is None:
        return ABSENT
    scale, unit = (100, "%") if metric in PERCENTAGES else (1, "")
    value = estimate.value * scale
    if not value and not (interval and estimate.low is not None):
        return "0" + unit
    if estimate.low is None or estimate.high is None:
        whole = isinstance(value, int)
        return _written(value, 0 if whole else max(0, _place(value, _SIGNIFICANT)), signed) + unit
    low, high = estimate.low * scale, estimate.high * scale
    place = _place(high - low, 2) if high > low else _place(value, _SIGNIFICANT)
    if abs(value) >= 1:
        # However wide its interval, 1,234 is not to be written as 0.
        place = max(place, _place(value, 2))
    middle, start, end = (_written(number, place, signed) + unit for number in (value, low, high))
    return f"{middle} ({start} to {end})" if interval else middle


def _place(number: float, significant: int) -> int:
    """The decimal place of a number's last significant digit; negative left of the point."""
    return significant - 1 - math.floor(math.log10(abs(number))) if number else significant


def _written(number: float, place: int, signed: bool) -> str:
    rounded = round(number, place)
    sign = "+" if signed and rounded else ""
    if rounded and (place > _MOST_DECIMALS or abs(rounded) >= 10**_MOST_WHOLE_DIGITS):
        return f"{rounded:{sign}.{max(0, place - _place(rounded, 1))}e}"
    return f"{rounded:{sign}z,.{min(max(place, 0), _MOST_DECIMALS)}f}"
