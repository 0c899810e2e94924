"""The table of checks. docs/checks.md has an entry for each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from fourfold.config.checks import ChecksConfig
from fourfold.faults import ConfigError, suggestion
from fourfold.phrases import enumerated
from fourfold.records.checks import Check, Outcome


@dataclass(frozen=True)
class Code:
    finds: str
    stops: bool = False
    instead: str | None = None
    """For a fault that leaves nothing to measure, and so cannot be allowed: what to do."""


_SKIP_THEM = "Set data.incomplete: skip to leave such rows out."

CHECKS = {
    "no-rows": Code("A table with no rows", True, "Add rows."),
    "missing-label": Code("Rows with no label", True, _SKIP_THEM),
    "missing-score": Code("Rows with no supplied score or prediction", True, _SKIP_THEM),
    "bad-weight": Code("Unusable weights", True, "Mend the weights, or remove data.weight."),
    "bad-cost": Code("Unusable costs", True, "Mend the costs, or give the cost as a number."),
    "missing-id": Code("Rows with no id", True),
    "duplicate-id": Code("An id on several rows", True),
    "missing-group": Code("Rows with no group", True),
    "missing-time": Code("Rows with no time", True),
    "expectation": Code("One of your own expectations is not met", True),
    "target-leak": Code("A feature that gives away the target", True),
    "unused-columns": Code("Columns kept out of the features"),
    "duplicate-rows": Code("Rows that are copies of others"),
    "conflicting-labels": Code("The same inputs with different labels"),
    "rare-class": Code("A class with too few rows to judge"),
    "unseen-category": Code("Categories that training never saw"),
    "group-overlap": Code("Groups on both sides of the split"),
    "time-overlap": Code("Test rows no later than training rows"),
    "imbalanced-accuracy": Code("Accuracy deciding on imbalanced classes"),
    "unstable-mape": Code("MAPE with zero or tiny actual values"),
    "negative-r2": Code("A model that is worse than the mean"),
    "overfit": Code("A model that is far better on its training rows"),
    "no-signal": Code("No model beats the dummy"),
    "default-threshold": Code("A default threshold that flags almost nothing, or everything"),
    "unmet-floor": Code("A floor on recall or precision that is not met"),
    "drift": Code("Data that has moved since the reference run"),
    "feature-collapsed": Code("A feature that has become constant or empty", True),
}

_WORST_FIRST: tuple[Outcome, ...] = ("fail", "warn", "pass", "skip")
_LISTED = 8


def check_allow(config: ChecksConfig) -> None:
    """Refuses a code in `checks.allow` that is unknown or cannot be allowed."""
    for code in config.allow:
        if code not in CHECKS:
            raise ConfigError(
                f'checks.allow: no check is called "{code}". {suggestion(code, CHECKS)}'
            )
        if instead := CHECKS[code].instead:
            raise ConfigError(
                f'checks.allow: "{code}" cannot be allowed, since such data cannot be measured. '
                + instead
            )


def allowed(check: Check, config: ChecksConfig) -> Check:
    """Turns a stop into a warning if `checks.allow` lists its code."""
    if check.outcome != "fail" or check.code not in config.allow or CHECKS[check.code].instead:
        return check
    return replace(check, outcome="warn", message=f"{check.message}\nAllowed by checks.allow.")


def merged(checks: Sequence[Check]) -> Check:
    """One outcome for several checks with one code: the worst, with all that went wrong."""
    ordered = sorted(checks, key=lambda check: _WORST_FIRST.index(check.outcome))
    shown = [check for check in ordered if check.outcome in ("fail", "warn")] or ordered
    return replace(
        ordered[0],
        columns=tuple(dict.fromkeys(name for check in shown for name in check.columns)),
        message="\n".join(dict.fromkeys(check.message for check in shown)),
    )


def passed(code: str, message: str, columns: Iterable[str] = ()) -> Check:
    return Check(code=code, outcome="pass", message=message, columns=tuple(columns))


def warned(code: str, message: str, columns: Iterable[str] = ()) -> Check:
    return Check(code=code, outcome="warn", message=message, columns=tuple(columns))


def skipped(code: str, message: str) -> Check:
    return Check(code=code, outcome="skip", message=message)


def listed(items: Iterable[str]) -> str:
    """The first few items, as part of a sentence."""
    return enumerated(items, _LISTED)


def named(names: Iterable[str]) -> str:
    return listed(f'"{name}"' for name in names)
