import csv

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold.data.export import append_csv, with_inputs, write_csv
from tests.tables import make_table


def written(frame, path):
    write_csv(frame, path)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_excel_is_told_that_korean_is_utf8(tmp_path):
    write_csv(pl.DataFrame({"이름": ["한글"]}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_bytes() == "\ufeff이름\n한글\n".encode()


@pytest.mark.parametrize(
    "text", ["=1+1", "+SUM(A1)", "-2+3", "@x", "\t=1", "\r=1", " =1", "＝1", "-1-1", "-A1"]
)
def test_what_starts_like_a_formula_stays_text(tmp_path, text):
    assert written(pl.DataFrame({text: [text]}), tmp_path / "t.csv") == [["'" + text]] * 2


@pytest.mark.parametrize("text", ["-3", "-0.5", "-.5", "-1e-7", "+2", "-1,234.5", "-5%", "a=b"])
def test_a_negative_number_stays_a_number(tmp_path, text):
    frame = pl.DataFrame({"text": [text], "number": [-2.5]})
    assert written(frame, tmp_path / "t.csv")[1] == [text, "-2.5"]


def test_categories_are_guarded_too(tmp_path):
    frame = pl.DataFrame({"c": pl.Series(["=a"], dtype=pl.Enum(["=a"]))})
    assert written(frame, tmp_path / "t.csv")[1] == ["'=a"]


def test_an_empty_table_has_its_header_and_a_batched_one_has_it_once(tmp_path):
    frame = pl.DataFrame({"*": ["a"], "^x$": ["b"]})
    assert written(frame.clear(), tmp_path / "t.csv") == [["*", "^x$"]]
    with (tmp_path / "t.csv").open("wb") as file:
        append_csv(frame, file)
        append_csv(frame, file)
    assert (tmp_path / "t.csv").read_text("utf-8") == "\ufeff*,^x$\na,b\na,b\n"


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0"), min_size=1))
def test_any_text_survives_but_for_an_apostrophe(tmp_path, text):
    cell = written(pl.DataFrame({"a": [text], "b": [1]}), tmp_path / "t.csv")[1][0]
    assert cell in (text, "'" + text)
    assert not cell.startswith(("=", "@"))


def test_inputs_follow_our_columns_and_give_way_on_a_clash():
    table = make_table({"label": [0, 1], "row": ["a", "b"], "input.row": [1, 2], "*": ["c", "d"]})
    frame = with_inputs(pl.DataFrame({"row": [2, 1]}), table, np.array([1, 0]))
    assert frame.columns == ["row", "label", "input.input.row", "input.row", "*"]
    assert frame.row(0) == (2, "1", "b", "2", "d")
