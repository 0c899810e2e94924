from datetime import datetime

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from fourfold.data.hashing import hash_rows, mix
from tests.tables import make_table


def hashes(data, salt=0):
    rows = len(next(iter(data.values())))
    table = make_table(data | {"label": [0.0] * rows}, task="regression")
    return hash_rows(table, table.having("feature"), salt).tolist()


def test_mix_gives_the_published_splitmix64_sequence():
    states = np.arange(3, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    assert mix(states).tolist() == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F]


def test_values_never_change():
    """If this fails, every user's rows have changed sides. Mend the code, not the numbers."""
    data = {
        "n": [1.5, None, -3.0],
        "c": ["a", "한글", "12"],
        "t": [datetime(2024, 1, 31, 12), datetime(1969, 1, 1), None],
    }
    assert hashes(data) == [11225363247205448225, 11289151049367888829, 13986819979195007215]
    assert hashes(data, salt=7) == [13103236031942880685, 9470564951876677073, 3211066762270387919]


def test_column_order_and_the_case_of_names_do_not_matter():
    assert hashes({"a": [1, 2], "b": ["x", "y"]}) == hashes({"B": ["x", "y"], "a": [1, 2]})


def test_values_swapped_between_columns_differ():
    first, second = hashes({"a": [1, 2], "b": [2, 1]})
    assert first != second


def test_a_number_hashes_alike_however_it_is_stored():
    assert hashes({"a": [12, 0]}) == hashes({"a": [12.0, -0.0]}) == hashes({"a": ["12.0", "0"]})
    table = make_table({"a": [0.7, 0.1], "label": [0, 1]})
    narrow = table.frame.with_columns(pl.col("input.a").cast(pl.Float32))
    stored = type(table)(narrow, table.columns, table.task, table.classes, table.rows)
    assert hash_rows(stored, stored.having("feature")).tolist() == hashes({"a": [0.7, 0.1]})


def test_lookalikes_stay_apart():
    texts = ["7", "007", "", None, "9007199254740992", "9007199254740993"]
    assert len(set(hashes({"a": texts}))) == len(texts)
    assert len(set(hashes({"a": [0.0, None]}))) == 2


def test_a_new_column_changes_no_row_in_which_it_is_empty():
    assert hashes({"a": [1, 2], "b": [None, "x"]})[0] == hashes({"a": [1, 2]})[0]


@given(st.lists(st.text(), min_size=1))
def test_a_row_hashes_alike_in_any_company(texts):
    together = hashes({"a": texts})
    assert together[-1] == hashes({"a": texts[-1:]})[0]
    assert len(set(together)) == len(set(texts))


def test_consecutive_ids_spread_evenly_and_salts_are_unrelated():
    one, other = (np.array(hashes({"id": range(20_000)}, salt)) / 2.0**64 for salt in (0, 1))
    assert stats.kstest(one, "uniform").pvalue > 0.01
    assert abs(np.corrcoef(one, other)[0, 1]) < 0.03


def test_rare_texts_and_later_stretches_hash_as_common_ones_do(monkeypatch):
    data = {"a": ["x", "12", None, "한글", "", "x", "12.0"] * 3, "b": [1.5, None, -0.0] * 7}
    whole = hashes(data)
    monkeypatch.setattr("fourfold.data.hashing._COMMON_TEXTS", 1)
    monkeypatch.setattr("fourfold.data.hashing.STRETCH_ROWS", 8)
    assert hashes(data) == whole
    table, rows = make_table(data | {"label": [0.0] * 21}, task="regression"), np.arange(20, 2, -1)
    assert hash_rows(table, table.having("feature"), rows=rows).tolist() == whole[20:2:-1]
