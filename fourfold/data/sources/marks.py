"""Where a character stands in a text: one bit for each byte, so that 64 are judged at once."""

import numpy as np
from numpy.typing import NDArray

Marks = NDArray[np.uint64]
WORD = 64


def holds(text: bytes, character: str | None) -> bool:
    """Much quicker to tell than where."""
    return character is not None and ord(character) in text


def marks(text: bytes, character: str | None) -> Marks:
    """With at least one spare bit after the text."""
    found = np.zeros(len(text) // WORD + 1, "<u8")
    if character and holds(text, character):
        bits = np.packbits(np.frombuffer(text, np.uint8) == ord(character), bitorder="little")
        found.view(np.uint8)[: len(bits)] = bits
    return found


def count(marked: Marks) -> int:
    return int(np.bitwise_count(marked).sum())


def after(marked: Marks, first: bool = False) -> Marks:
    """The bytes that follow a marked one, and the first if asked."""
    moved: Marks = np.left_shift(marked, 1)
    moved[1:] |= marked[:-1] >> WORD - 1
    moved[0] |= first
    return moved


def spans(marked: Marks) -> Marks:
    """From each odd mark up to the next mark, as from an opening quote to its closing one."""
    inside = marked.copy()
    for shift in (1, 2, 4, 8, 16, 32):
        inside ^= inside << shift
    # A word's last bit now tells whether it has an odd number of marks.
    inside[1:] ^= -np.bitwise_xor.accumulate(inside[:-1] >> WORD - 1)
    return inside


def flags(marked: Marks) -> NDArray[np.bool_]:
    """One for each byte."""
    return np.unpackbits(marked.view(np.uint8), bitorder="little").view(bool)
