"""Rows with the same input and another label."""

from collections.abc import Iterator

import numpy as np

from fourfold.analysis.subject import Subject
from fourfold.data.table import STRETCH_ROWS
from fourfold.metrics.predictions import Array

NO_TWIN = -1


def find_twins(subject: Subject, content: Array) -> Array | None:
    """For each place, the position of a row with its input and the label farthest from its own.

    Twins are among the subject's rows and the training rows. `content` is a fingerprint of each
    row of the table. None if no input repeats.
    """
    table, known, label = subject.table, subject.rows, subject.predictions.label
    if not table.having("feature"):
        return None
    if subject.split.held_out:
        training = subject.split.training()
        known = np.concatenate([known, training])
        label = np.concatenate([label, table.label[training]])
    if not len(repeated := _repeated(content[known])):
        return None
    inputs = len(repeated)
    code = np.empty(len(known), dtype=np.min_scalar_type(inputs))
    for some in _stretches(len(known)):
        code[some] = _coded(content[known[some]], repeated)
    del repeated

    position = np.min_scalar_type(-table.rows - 1)
    low, high = (np.full(inputs + 1, end, label.dtype) for end in (label.max(), label.min()))
    np.minimum.at(low, code, label)
    np.maximum.at(high, code, label)
    first_low, first_high = np.full((2, inputs + 1), table.rows, position)
    for some in _stretches(len(known)):
        for first, end in ((first_low, low), (first_high, high)):
            at_end = label[some] == end[code[some]]
            np.minimum.at(first, code[some][at_end], known[some][at_end].astype(position))

    twins = np.empty(len(subject.rows), dtype=position)
    for some in _stretches(len(twins)):
        own = code[some]
        up, down = high[own] - label[some], label[some] - low[own]
        differs = (own < inputs) & (np.maximum(up, down) > (subject.mistakes.tolerance or 0))
        twin = np.where(up > down, first_high[own], first_low[own])
        twins[some] = np.where(differs, twin, NO_TWIN)
    return twins


def _repeated(content: Array) -> Array:
    """The values that occur twice or more, in ascending order. It sorts `content`."""
    content.sort()
    again = content[1:] == content[:-1]
    again[1:] &= ~again[:-1]
    return content[1:][again]


def _coded(content: Array, repeated: Array) -> Array:
    """Each value's index in `repeated`, or else the length of that."""
    # Searched for in ascending order, values keep to the processor's cache.
    order, nearest = content.argsort(), np.empty(len(content), dtype=np.intp)
    nearest[order] = repeated[:-1].searchsorted(content[order])
    return np.where(repeated[nearest] == content, nearest, len(repeated))


def _stretches(rows: int) -> Iterator[slice]:
    return (slice(start, min(start + STRETCH_ROWS, rows)) for start in range(0, rows, STRETCH_ROWS))
