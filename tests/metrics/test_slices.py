from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from fourfold.metrics.slices import MOST_VALUES, slice_codes, slicing
from tests.tables import make_table


def names_of(values):
    codes, names = slicing(iter([("x", pl.Series(values))]), 2)
    return [names[code].removeprefix("x=") for code in codes]


def test_columns_combine_in_their_natural_order():
    table = make_table({"label": [0, 1, 0], "origin": ["JFK", "JFK", None], "month": [10, 7, 7]})
    codes, names = slice_codes(table, ("origin", "month"), np.arange(3))
    assert names == ("origin=JFK, month=7", "origin=JFK, month=10", "origin=(missing), month=7")
    assert codes.tolist() == [1, 0, 2]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_number_is_in_the_bin_that_names_it(dtype):
    values = (np.arange(101) / 100).astype(dtype)
    names = names_of(np.append(values, dtype("nan")))
    assert names[69:71] == ["0.6 to under 0.7", "0.7 to under 0.8"]
    assert (names[0], names[100], names[101]) == ("under 0.1", "0.9 or more", "(missing)")


def test_a_value_that_fills_most_rows_stands_apart():
    names = names_of([0.0] * 950 + [float(n) for n in range(100, 150)])
    assert set(names[:950]).isdisjoint(names[950:])


def test_the_rarest_values_go_together():
    names = names_of([f"v{n}" for n in range(1000)] + ["v999"] * 5)
    assert len(set(names)) == MOST_VALUES + 1
    assert (names[-1], names.count("(other)")) == ("v999", 1000 - MOST_VALUES)


@pytest.mark.parametrize(
    ("days", "first"),
    [(10, "2024-01-01"), (100, "2024-W01"), (400, "2024-01"), (2000, "2024-Q1"), (9000, "2024")],
)
def test_times_take_the_finest_period_with_few_values(days, first):
    assert names_of([date(2024, 1, 1) + timedelta(days=n) for n in range(days)])[0] == first


def test_one_day_is_cut_into_hours():
    assert names_of([datetime(2024, 1, 1, 9, 30), None]) == ["2024-01-01 09:00", "(missing)"]


@pytest.mark.parametrize(
    "values",
    [
        pl.Series([127, None, -128, *range(-128, 128)], dtype=pl.Int8),
        pl.Series([2**64 - 1, 2**64 - 2, None], dtype=pl.UInt64),
        pl.Series([10**12, -(10**12), None]),
        pl.Series([*map(str, range(256)), None]),
        pl.Series([None, None]),
    ],
)
def test_values_at_the_edge_of_their_type_keep_their_names(values):
    assert names_of(values) == ["(missing)" if one is None else str(one) for one in values]
