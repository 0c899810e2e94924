"""The errors that users are meant to read, each with its exit status."""

import difflib
from collections.abc import Iterable


class FourfoldError(Exception):
    """A message that says what is wrong, where, and what to do."""

    exit_status = 4
    run_dir: str | None = None
    """The stored run, if it got that far."""


class GateError(FourfoldError):
    """The run finished, and a quality gate failed."""

    exit_status = 1


class ConfigError(FourfoldError, ValueError):
    """The call or the config is wrong."""

    exit_status = 2


class DataError(FourfoldError, ValueError):
    """The data is unreadable or ambiguous, or would give a misleading score."""

    exit_status = 3


class PassingError(FourfoldError):
    """Something that may well work when tried again, such as a file that changed while read."""


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest right word, or else the first few of them."""
    by_folded = {choice.casefold(): choice for choice in choices}
    if nearest := difflib.get_close_matches(word.casefold(), by_folded, n=1):
        return f'Did you mean "{by_folded[nearest[0]]}"?'
    names = [f'"{choice}"' for choice in by_folded.values()]
    rest = f" and {len(names) - 20} more" if len(names) > 20 else ""
    return f"Choose from {', '.join(names[:20])}{rest}." if names else ""
