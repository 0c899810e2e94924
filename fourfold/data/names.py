"""Names of columns, which match whatever their letter case and padding."""

import unicodedata
from collections.abc import Collection

from fourfold.faults import ConfigError, suggestion

PADDING = " \0\t\r\n\u00a0\u2007\u202f\u3000\u200b\ufeff"


def tidy(text: str) -> str:
    """Without padding, and with accents and Hangul composed, as macOS does not save them."""
    return unicodedata.normalize("NFC", text).strip(PADDING)


def fold(text: str) -> str:
    """What two spellings of one name or label have in common."""
    return " ".join(tidy(text).casefold().split())


def match_name(name: str, names: Collection[str]) -> str | None:
    if name in names:
        return name
    folded = fold(name)
    found = [other for other in names if fold(other) == folded]
    return found[0] if len(found) == 1 else None


def find_name(name: str, names: Collection[str], source: str) -> str:
    """The source's spelling of the column that a config calls `name`."""
    if (found := match_name(name, names)) is None:
        raise ConfigError(f'{source} has no column "{name}". {suggestion(name, names)}')
    return found
