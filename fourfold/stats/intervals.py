"""95% intervals and p-values from a value and its standard error."""

import math

Z = 1.959963984540054
"""The normal distribution's 97.5% point."""
_AS_NORMAL = 1000
"""Degrees of freedom from which Student's t is taken as normal, which spares SciPy's import."""
_LARGEST_EXPONENT = 50.0

Bounds = tuple[float, float]


def critical(freedom: float | None = None) -> float:
    """How many standard errors a 95% interval reaches: Student's t, or the normal for None."""
    if freedom is None or freedom >= _AS_NORMAL:
        return Z
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def two_sided_p(statistic: float, freedom: float | None = None) -> float:
    """The p-value of a difference divided by its standard error."""
    if freedom is None or freedom >= _AS_NORMAL:
        return math.erfc(abs(statistic) / math.sqrt(2))
    from scipy.special import stdtr

    return float(2 * stdtr(freedom, -abs(statistic)))


def wilson(successes: float, trials: float, reach: float = Z) -> Bounds:
    """Wilson's score interval for a proportion. The counts may be effective, and so fractional."""
    if trials <= 0:
        return 0.0, 1.0
    share = min(max(successes / trials, 0.0), 1.0)
    middle = (share * trials + reach**2 / 2) / (trials + reach**2)
    half = reach * math.sqrt(trials * share * (1 - share) + reach**2 / 4) / (trials + reach**2)
    return (0.0 if share == 0 else middle - half), (1.0 if share == 1 else middle + half)


def unseen_share(trials: float, reach: float = Z) -> float:
    """How common a kind of row can be when none was seen among so many."""
    return wilson(0, trials, reach)[1]


def on_wilson_scale(share: float, error: float, reach: float) -> Bounds:
    """Wilson's interval for as many independent rows as would give this standard error."""
    trials = share * (1 - share) / error**2
    return wilson(share * trials, trials, reach)


def on_logit_scale(share: float, error: float, reach: float) -> Bounds:
    factor = math.exp(min(reach * error / (share * (1 - share)), _LARGEST_EXPONENT))
    odds = share / (1 - share)
    return odds / (odds + factor), odds / (odds + 1 / factor)


def on_log_scale(size: float, error: float, reach: float) -> Bounds:
    factor = math.exp(min(reach * error / size, _LARGEST_EXPONENT))
    return size / factor, size * factor
