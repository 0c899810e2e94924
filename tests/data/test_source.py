import os
import sys
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import openpyxl
import polars as pl
import pytest

from fourfold.config.data import DataConfig
from fourfold.data.load import Wanted, load, load_inputs
from fourfold.data.source import open_source, source_files
from fourfold.faults import ConfigError, DataError, PassingError
from fourfold.store import codec
from tests.loading import contents, load_data, values

FRAME = pl.DataFrame(
    {
        "^x$": [0.123456789012345, None],
        "count": [3, 4],
        "zip": ["00123", "45000"],
        "day": [date(2026, 1, 31), date(2026, 2, 1)],
        "*": ["None", " b"],
        "label": [True, False],
    }
)
WRITERS = {"parquet": "write_parquet", "jsonl": "write_ndjson", "xlsx": "write_excel"}


def config(path):
    return DataConfig(path=str(path), target="label")


@pytest.mark.parametrize("ending", WRITERS)
def test_every_format_gives_the_same_table(read, tmp_path, ending):
    getattr(FRAME, WRITERS[ending])(path := tmp_path / f"d[1] *.{ending}")
    assert contents(load_data(path=str(path))) == contents(read(FRAME.write_csv()))


@pytest.mark.parametrize("ending", WRITERS)
def test_a_file_cut_short_is_refused(read, tmp_path, ending):
    getattr(FRAME, WRITERS[ending])(path := tmp_path / f"whole.{ending}")
    with pytest.raises(DataError, match=f"cut.{ending}"):
        read(path.read_bytes()[:-30], f"cut.{ending}")


def test_stored_types_keep_their_meaning(tmp_path):
    frame = pl.DataFrame(
        {
            "label": [0, 1],
            "small": pl.Series([0.7, np.nan], dtype=pl.Float32),
            "long": [2**60, 2**60 + 1],
            "money": [Decimal("1.10"), Decimal("2.25")],
            "at": pl.Series([datetime(2026, 1, 1, tzinfo=UTC), None]).dt.convert_time_zone("Japan"),
            "took": [timedelta(minutes=1), timedelta(seconds=0.5)],
            "kind": pl.Series(["a", "b"], dtype=pl.Categorical),
            "user": [{"age": 30}, None],
            "tags": [[1], [2, 3]],
            "none": [None, None],
        }
    )
    frame.write_parquet(path := tmp_path / "t.parquet")
    table = load_data(path=str(path))
    assert contents(table) == {
        "label": ("category", ["0", "1"]),
        "small": ("number", [np.float32(0.7), None]),
        "long": ("category", [str(2**60), str(2**60 + 1)]),
        "money": ("number", [1.1, 2.25]),
        "at": ("time", [datetime(2026, 1, 1), None]),
        "took": ("number", [60, 0.5]),
        "kind": ("category", ["a", "b"]),
        "user.age": ("number", [30, None]),
        "tags": ("category", ["[1]", "[2,3]"]),
        "none": ("category", [None, None]),
    }  # fmt: skip
    small = table.column("small")
    assert table.read([small.key, small.written_key]).dtypes == [pl.Float32]
    assert (table.column("tags").role, table.where(1)) == ("ignored", "t.parquet, row 2")


def test_few_rows_of_a_large_table_come_in_the_order_asked(tmp_path):
    rows = pl.int_range(300_000, eager=True)
    pl.DataFrame({"label": rows % 2}).write_parquet(path := tmp_path / "t.parquet")
    asked = np.array([299_999, 5, 5, 0])
    assert load_data(path=str(path)).series("row", asked).to_list() == (asked + 1).tolist()


def test_json_lines_may_differ_in_keys_and_nest(read):
    lines = '{"label": 1, "u": {"id": 12345678901234567891}}\n\n{"tags": [1], "label": "0"}\n'
    table = read(lines, "t.jsonl")
    assert values(table, "u.id") == ["12345678901234567891", None]
    assert (table.column("tags").role, table.where(1)) == ("ignored", "t.jsonl, line 3")


@pytest.mark.parametrize("line", ['{"label": 1, "label": 0}', "[1]", "3", "{label: 1}"])
def test_a_line_that_is_no_row_is_refused(read, line):
    with pytest.raises(DataError, match=r"t\.jsonl, line 2"):
        read('{"label": 1}\n' + line, "t.jsonl")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return str(path)


def test_the_sheet_with_the_target_is_read_below_its_title(tmp_path):
    rows = [[], [None, "Title"], [None, "x", "Label"], [None, 1e-12, 1], [], [None, "2", 0]]
    path = workbook(tmp_path / "t.xlsx", notes=[["About", "this"]], rows=rows)
    table = load_data(path=path)
    assert (values(table, "x"), table.where(1)) == ([1e-12, 2], "t.xlsx, row 6")
    assert load_data(path=path, last_line=4).rows == 1


def test_two_sheets_with_the_target_need_a_choice(tmp_path):
    path = workbook(tmp_path / "t.xlsx", a=[["x", "label"], [1, 1]], b=[["x", "label"], [2, 0]])
    with pytest.raises(DataError, match=r'(?s)"a", "b".*data\.sheet'):
        load_data(path=path)
    assert values(load_data(path=path, sheet="B"), "x") == [2]
    with pytest.raises(ConfigError, match='no sheet "c"'):
        load_data(path=path, sheet="c")


def test_a_missing_extra_says_how_to_install_it(read, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastexcel", None)
    with pytest.raises(ConfigError, match=r'pip install "\.\[excel\]"'):
        read("PK", "t.xlsx")


@pytest.mark.parametrize("pattern", ["", "part-*", "**/part-[0-9]*"])
def test_parts_may_differ_in_order_case_and_format(tmp_path, pattern):
    (folder := tmp_path / "data [old]").mkdir()
    (folder / "part-2.csv").write_text("x,label\n1,1\n")
    (folder / "part-3.csv").write_text("x,label\n")
    pl.DataFrame({"Label": [0], "X": [2.5]}).write_parquet(folder / "part-10.parquet")
    for other in ("README.md", "_SUCCESS", ".part-4.csv", "part-5.csv.tmp"):
        (folder / other).write_text("not a part")
    table = load_data(path=str(folder / pattern))
    assert (values(table, "x"), table.where(0)) == ([1, 2.5], "part-2.csv, line 2")
    assert len(source_files(config(folder / pattern))) == 3


def test_parts_with_other_columns_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text("x,label\n1,1\n")
    (tmp_path / "b.csv").write_text("y,label\n1,1\n")
    with pytest.raises(DataError, match=r'b\.csv has no column "x", which a\.csv has'):
        load_data(path=str(tmp_path))


def test_partition_folders_are_columns(tmp_path):
    for label in (0, 1):
        pl.DataFrame({"x": [1]}).write_parquet(tmp_path / f"label={label}/0.parquet", mkdir=True)
    assert values(load_data(path=str(tmp_path)), "label") == ["0", "1"]


def test_a_missing_file_names_its_neighbour(tmp_path):
    (tmp_path / "churn.csv").touch()
    with pytest.raises(ConfigError, match=r'no file .*Did you mean "churn\.csv"'):
        load_data(path=str(tmp_path / "chrun.csv"))


def test_the_digest_follows_the_content_alone(tmp_path):
    for name, content in {"a.csv": "label\n1", "b.csv": "label\n1", "c.csv": "label\n0"}.items():
        (tmp_path / name).write_text(content)
    a, b, c = (open_source(config(tmp_path / f"{name}.csv")).digest for name in "abc")
    assert a == b != c


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_file_that_changes_after_its_digest_is_a_passing_fault(tmp_path, ending):
    getattr(FRAME, f"write_{ending}")(path := tmp_path / f"t.{ending}")
    source = open_source(config(path))
    source.verify()
    path.write_bytes(path.read_bytes()[:-20])
    for step in (source.verify, lambda: load(source, Wanted(config(path)))):
        with pytest.raises(PassingError, match="changed"):
            step()


def test_a_file_rewritten_with_the_same_content_may_have_been_read_in_between(tmp_path):
    FRAME.write_csv(path := tmp_path / "t.csv")
    source = open_source(config(path))
    os.utime(path, ns=(0, path.stat().st_mtime_ns + 10**9))
    with pytest.raises(PassingError, match="changed"):
        load(source, Wanted(config(path)))


def test_a_table_of_any_stored_types_comes_back_from_the_cache(tmp_path):
    wide = FRAME.with_columns(wide=pl.Series([2**100, 1], dtype=pl.Int128), nothing=None)
    wide.write_parquet(path := tmp_path / "t.parquet")
    codec.dump(table := load_data(path=str(path)), tmp_path)
    assert codec.restore(tmp_path).frame.collect().equals(table.frame.collect())
    assert values(table, "wide") == [str(2**100), "1"]


def test_new_rows_are_typed_as_the_model_knew_them(read, tmp_path):
    known = read("code,size,label\nA1,1.5,1\n7,2,0\n").having("feature")
    (path := tmp_path / "new.csv").write_text("Title\nSIZE;Code;extra\n;7;x\n")
    table = load_inputs(open_source(config(path)), config(path), known)
    assert table.read(column.key for column in known).rows() == [("7", None)]
    assert table.column("extra").role == "ignored"
    for content, says in {"code,x\n1,2\n": 'lacks "size"', "code,size\n1,big\n": "line 2"}.items():
        path.write_text(content)
        with pytest.raises(DataError, match=says):
            load_inputs(open_source(config(path)), config(path), known)
