from collections import Counter

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from fourfold.gates.keys import Naming
from fourfold.gates.matching import Keyed, same_rows

ROWS = st.lists(st.tuples(st.sampled_from([0, 1, 2, 3, 2**63, 2**64 - 1]), st.booleans()))


def run(rows, digest):
    keys = pl.DataFrame({"key": pl.Series([key for key, _ in rows], dtype=pl.UInt64)})
    keys = keys.with_row_index("row", 1).with_columns(judged=True)
    return Keyed(keys, Naming(columns=("x",), by_id=False, rows=len(rows)), digest)


@given(ROWS, ROWS)
def test_only_keys_that_occur_once_in_each_run_are_paired(old, new):
    a, b = ([key for key, _ in rows] for rows in (old, new))
    expected = [(a.index(key), k) for k, key in enumerate(b) if a.count(key) == b.count(key) == 1]
    assert list(zip(*same_rows(run(old, "a"), run(new, "b"), None), strict=True)) == expected


@given(ROWS, ROWS)
def test_given_labels_copies_are_paired_one_to_one(old, new):
    labels = tuple(np.array([label for _, label in rows], dtype=int) for rows in (old, new))
    there, here = same_rows(run(old, "a"), run(new, "b"), labels)
    assert len(set(there)) == len(set(here)) == len(here)
    assert all(old[a][0] == new[b][0] for a, b in zip(there, here, strict=True))
    alike = Counter(new[b] for a, b in zip(there, here, strict=True) if old[a] == new[b])
    assert alike == Counter(old) & Counter(new)
