"""Labels: when two spellings are one label, and which of two labels is positive."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from decimal import Decimal

from fourfold.data.names import fold

OPPOSITES = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"))
"""Pairs whose positive label needs no saying."""
TRUTH = {label: label == pair[1] for pair in OPPOSITES for label in pair}
NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9][0-9]*)(?:[.,][0-9]*)?|\.[0-9]+)(?:e[-+]?[0-9]{1,2})?")
"""No leading zeros: 01 and 001 are two codes."""
THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}")


def label_key(text: str) -> str:
    """Equal for two spellings of a label: Yes and yes, or 1, 1.0 and 1,0."""
    folded = fold(text)
    if not NUMBER.fullmatch(folded) or THOUSANDS.fullmatch(folded):
        return folded
    digits = f"{Decimal(folded.replace(',', '.')):f}"
    digits = digits.rstrip("0").rstrip(".") if "." in digits else digits
    return "0" if digits == "-0" else digits


def match_label(text: str, classes: Sequence[str]) -> int | None:
    """Which class a config or a prediction means. Between opposites, true is 1 is yes."""
    return match_labels([text], classes)[text]


def match_labels(texts: Iterable[str], classes: Sequence[str]) -> dict[str, int | None]:
    keys = [label_key(label) for label in classes]
    index = {key.lstrip("0") or "0": at for at, key in enumerate(keys) if key.isdigit()}
    if are_opposites(keys):
        sides = {TRUTH[key]: at for at, key in enumerate(keys)}
        # Beside 0 and 1, a -1 more likely means "no answer" than 0.
        index |= {key: sides[TRUTH[key]] for key in TRUTH if TRUTH[key] in sides and key != "-1"}
    index |= {key: at for at, key in enumerate(keys)}
    return {text: index.get(label_key(text)) for text in texts}


def are_opposites(keys: Collection[str]) -> bool:
    """Whether these are all ways to say yes or no."""
    return set(keys) <= TRUTH.keys() and not {"0", "-1"} <= set(keys)


def opposite(label: str) -> str | None:
    key = label_key(label)
    return next((pair[pair[0] == key] for pair in OPPOSITES if key in pair), None)


def distinct_labels(rows: Mapping[str, int]) -> list[str]:
    """One spelling for each label, the commonest, in an order that depends on nothing else."""
    keys = {text: label_key(text) for text in rows}
    merge = are_opposites(keys.values())
    spelt: dict[str | bool, Counter[str]] = defaultdict(Counter)
    for text, key in keys.items():
        spelt[TRUTH[key] if merge else key][key if NUMBER.fullmatch(key) else text] += rows[text]
    kept = (min(counts, key=lambda text: (-counts[text], text)) for counts in spelt.values())
    return sorted(kept, key=label_rank)


def label_rank(label: str) -> tuple[bool, Decimal, str]:
    """Numbers by size, then words."""
    key = label_key(label)
    is_number = bool(NUMBER.fullmatch(key)) and "," not in key
    return not is_number, Decimal(key if is_number else 0), key
