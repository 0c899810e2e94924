"""Orders found by sorting values with their positions in the low bits: twice `argsort`'s speed."""

import numpy as np

from fourfold.stats.segments import Array, Segments

_MAGNITUDE = np.iinfo(np.int64).max


def by_code(codes: Array, kinds: int) -> tuple[Array, Segments]:
    """The stable order of integers from 0 to under `kinds`, and its segment for each of them."""
    shift = len(codes).bit_length()
    keys = codes.astype(np.promote_types(np.uint32, np.min_scalar_type(kinds << shift)))
    keys <<= shift
    keys |= _positions(len(keys))
    keys.sort()
    segments = Segments(keys.searchsorted(np.arange(kinds + 1, dtype=keys.dtype) << shift))
    keys &= (1 << shift) - 1
    return keys, segments


def rising(values: Array, segments: Segments) -> Array:
    """The order of each segment's numbers."""
    # Adding zero makes both zeros one. A negative float's other bits fall as it rises.
    keys = np.add(values, 0.0, dtype=np.float64).view(np.int64)
    np.bitwise_xor(keys, _MAGNITUDE, out=keys, where=keys < 0)
    shift = len(keys).bit_length()
    keys &= -1 << shift
    keys |= _positions(len(keys))
    segments.sort(keys)
    order = keys & ((1 << shift) - 1)
    # Numbers that differ only in the bits given up are still in the order of their positions.
    keys >>= shift
    alike = np.zeros(len(keys) + 1, dtype=np.bool_)
    np.equal(keys[1:], keys[:-1], out=alike[1:-1])
    del keys
    unsure = alike[1:] | alike[:-1]
    rows = order[unsure]
    numbers = values[rows]
    for at in segments.kept(unsure).slices:
        if at.stop > at.start:
            rows[at] = rows[at][np.argsort(numbers[at], kind="stable")]
    order[unsure] = rows
    return order


def _positions(count: int) -> Array:
    return np.arange(count, dtype=np.min_scalar_type(count))
