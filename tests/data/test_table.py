import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold.data import table as tables
from tests.tables import make_table

ROWS = 23
TABLE = make_table({"label": np.arange(ROWS) % 2, "x": np.arange(ROWS) * 1.5})


@given(st.lists(st.integers(0, ROWS - 1), max_size=2 * ROWS), st.integers(1, ROWS + 1))
def test_rows_come_in_the_order_asked_whatever_the_stretches(rows, stretch):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "STRETCH_ROWS", stretch)
        keys = ["row", "row", pl.col("input.x") * 2]
        found = TABLE.read(keys, np.array(rows, dtype=np.int64))
        assert TABLE.series("row").to_list() == list(range(1, ROWS + 1))
    assert found.schema == {"row": pl.Int64, "input.x": pl.Float64}
    assert found.rows() == [(row + 1, row * 3.0) for row in rows]
