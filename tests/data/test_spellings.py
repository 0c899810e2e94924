from collections import Counter
from dataclasses import replace

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from fourfold.data.cells import HEAD_ROWS, Cells
from fourfold.data.spellings import spellings

WORDS = st.lists(st.sampled_from([None, "", "a", "a ", "NA", "7", "longer than twelve bytes"]))


@given(WORDS, WORDS, st.booleans())
def test_spellings_and_their_rows_are_found_in_the_head_and_below_it(first, later, held):
    words = first * HEAD_ROWS + later
    rows = pl.DataFrame({"x": words}, {"x": pl.String})
    cells = Cells.of(["x"], rows, pl.Series(range(len(words))), "t.csv", "line")
    found = spellings(replace(cells, held=held), "x", ())
    counted = [(cell, found.where(found.cells == cell).rows) for cell in found.cells]
    assert sorted(counted) == sorted(Counter(w for w in words if w is not None).items())
