"""Counts and lists as parts of a sentence."""

from collections.abc import Iterable


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def enumerated(items: Iterable[str], most: int, joint: str = "and") -> str:
    """The first `most` items, and how many more there are."""
    words = list(items)
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
