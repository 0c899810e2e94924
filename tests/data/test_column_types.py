from datetime import datetime, timedelta

import polars as pl
import pytest

from fourfold.data import spellings
from fourfold.data.times import parse_time
from fourfold.faults import ConfigError, DataError
from tests.loading import contents, csv_of, load_data, values

NUMBERS = [
    (["1", " 2 ", "-.5", "1e3", "+4"], [1, 2, -0.5, 1000, 4]),
    (["1", "None", "NA", "-", "?", "#DIV/0!", "NaN", " "], [1, *[None] * 7]),
    (["1,5", "1.234,25", "7"], [1.5, 1234.25, 7]),
    (["1,5", "2.5"], [1.5, 2.5]),
    (["1,5", "1.234"], [1.5, 1234]),
    (["1,234", "1,234,567", "12,34,567"], [1234, 1234567, 1234567]),
    (["1,234", "0.5"], [1234, 0.5]),
    (["0,123", "1,234"], [0.123, 1.234]),
    (["1.234.567", "1.234"], [1234567, 1234]),
    (["1 234,5", "1'234"], [1234.5, 1234]),
    (["$1,200.50", "-$3", "($4)", "5"], [1200.5, -3, -4, 5]),
    (["57%", "0.5 %", "0"], [0.57, 0.005, 0]),
    (["−3", "4-", "－１２．５"], [-3, -4, -12.5]),
    (["1.234", "2.500"], [1.234, 2.5]),
    (["01.5", "02"], [1.5, 2]),
    (["1e20", "3"], [1e20, 3]),
    (["1", "inf", " -Infinity"], [1, None, None]),
]
CATEGORIES = [
    ["00123", "45"],
    ["9007199254740993", "9007199254740992"],
    ["None", "Mild", "-", "none"],
    ["NA", "EU", "APAC"],
    ["0", "1", "2", "3+"] * 5,
    ["1.2.10", "1.3.11"],
    ["10:30", "11:45"],
    ["1,2,3", "4,5,6", "7"],
    ["12-34-56", "40-47-84"],
]
DAY, EVENING = datetime(2026, 1, 31), datetime(2026, 1, 31, 18, 5)
TIMES = {
    DAY: [
        "2026-01-31", "2026/1/31", "2026.01.31", "2026. 1. 31.", "2026년 1월 31일", "31/01/2026",
        "1/31/2026", "1/31/26", "31.1.2026", "31-Jan-26", "31 January 2026", "Jan 31, 2026",
        "31JAN2026", "Saturday, January 31, 2026",
    ],
    EVENING: [
        "2026-01-31 18:05", "2026-01-31T18:05:00.000Z", "2026-02-01T03:05:00+09:00",
        "2026-01-31 13:05:00-05", "2026-01-31 18:05:00 UTC", "1/31/2026 6:05 PM",
        "Sat, 31 Jan 2026 19:05:00 +0100",
    ],
    datetime(2026, 2, 1): ["01.02.2026", "2026-02", "Feb 2026"],
}  # fmt: skip


@pytest.fixture
def column(read):
    return lambda cells, **data: contents(read(csv_of(x=cells), **data))["x"]


@pytest.mark.parametrize(("cells", "numbers"), NUMBERS)
def test_numbers_keep_their_meaning(column, cells, numbers):
    assert column(cells) == ("number", numbers)


@pytest.mark.parametrize("cells", CATEGORIES)
def test_codes_and_words_stay_as_written(column, cells):
    assert column(cells) == ("category", cells)


def test_words_lose_padding_and_the_usual_missing_values(column):
    cells = [" Zu\u0308rich", "Zürich\u00a0", "NA", "?", "NULL", "unknown"]
    assert column(cells) == ("category", ["Zürich", "Zürich", None, None, None, "unknown"])
    assert column(cells, missing="unknown")[1][-1] is None


def test_nan_among_a_few_words_does_not_make_numbers(column):
    assert column(["NaN"] * 50 + ["Y"]) == ("category", [None] * 50 + ["Y"])


def test_types_come_from_all_rows(column):
    assert column([None] * 1500 + ["2.5"]) == ("number", [None] * 1500 + [2.5])
    assert column(["1"] * 1500 + ["007"])[0] == "category"


@pytest.mark.parametrize("at", [0, 20, 39])
def test_a_stray_word_is_reported_with_its_line(column, at):
    cells = [str(n) for n in range(40)]
    cells[at] = "12 kg"
    with pytest.raises(DataError, match=f'line {at + 2}: column "x" holds "12 kg", which is not a'):
        column(cells)
    assert column(cells, missing=["12 kg", 1])[1].count(None) == 2
    assert column(cells, types={"X": "category"}) == ("category", cells)
    assert column(cells, drop="x") == ("category", cells)


@pytest.mark.parametrize(
    ("cells", "says"),
    [
        (["1,234", "5"], "data.decimal"),
        (["1,5", "2.5", "1,234"], "one decimal mark"),
        (["$5", "€5"], "one unit"),
        (["5%", "5"], "one unit"),
        (["01/02/2026", "03/04/2026"], "data.date_format"),
        (["13/02/26", "14/02/26"], "data.date_format"),
        (["13/02/2026", "02/13/2026"], "not a time"),
        (["2026-01-01", "2026-01-02", "2026-02-30"], "line 4.*not a time"),
        (["2026-01-01", "2026-01-02", "soon"], "line 4.*not a time"),
    ],
)
def test_values_in_doubt_are_refused(column, cells, says):
    with pytest.raises(DataError, match=f"(?s){says}"):
        column(cells)


def test_a_doubtful_mark_is_settled_by_the_key_or_by_other_columns(read, column):
    assert column(["1,234"], decimal=",")[1] == [1.234]
    assert column(["1,234"], decimal=".")[1] == column(["1.234"], decimal=",")[1] == [1234]
    assert values(read(csv_of(x=["1,234"], y=["0,5"])), "x") == [1.234]
    assert values(read(csv_of(x=["1,234"], y=["0.5"])), "x") == [1234]
    with pytest.raises(DataError, match=r"data\.decimal"):
        read(csv_of(x=["1.234"], y=["0,5"]))


@pytest.mark.parametrize(("text", "time"), [(s, t) for t in TIMES for s in TIMES[t]])
def test_common_spellings_of_a_time(text, time):
    assert parse_time(text) == time


def test_one_column_may_mix_spellings_and_offsets(column):
    cells = [*TIMES[EVENING], "2026-01-31", "NA", "1/31/26"]
    assert column(cells) == ("time", [EVENING] * len(TIMES[EVENING]) + [DAY, None, DAY])


def test_one_date_or_the_format_settles_the_order(column):
    assert column(["01/02/2026", "13/02/2026"])[1][0] == datetime(2026, 2, 1)
    assert column(["01/02/2026 18:05"], date_format="%m/%d/%Y")[1] == [EVENING.replace(day=2)]
    assert column(["20260131"], time="x", date_format="%Y%m%d")[1] == [DAY]
    assert column(["20260131"], types={"x": "time"})[1] == [DAY]
    assert column(["2025", "2026"], time="x") == ("number", [2025, 2026])


@pytest.mark.parametrize(
    ("text", "date_format"),
    [("01/02/2026", None), ("soon", None), ("2026-01-01", "%Y-%m-%d %I:%M")],
)
def test_a_time_in_the_config_must_be_plain(text, date_format):
    with pytest.raises(ConfigError):
        parse_time(text, date_format)


def test_a_time_column_of_words_is_refused(column):
    with pytest.raises(DataError, match=r"line 2.*not a time"):
        column(["early", "late"], time="x")


def test_a_column_judged_by_a_sample_is_still_read_in_every_row(column, monkeypatch):
    monkeypatch.setattr(spellings, "MAX_SPELLINGS", 100)
    times = [DAY + timedelta(minutes=n) for n in range(2000)]
    assert column([*map(str, times), "Jan 31, 2026"]) == ("time", [*times, DAY])
    amounts = [f"{n},5" for n in range(2000)]
    assert column([*amounts, "1.000,5"])[1][-1] == 1000.5
    with pytest.raises(DataError, match="line 2002"):
        column([*amounts, "oops"])


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([f"Where is my card number {n}?" for n in range(10)], "text"),
        ([f"{chr(0xAC00 + n)}다 뭐해" if n % 4 else chr(0xAC00 + n) for n in range(60)], "text"),
        ([f"我的卡{chr(0x4E00 + n)}在哪里" for n in range(60)], "text"),
        (["Bank transfer (automatic)", "No phone service"] * 30, "category"),
    ],
)
def test_free_text_is_told_from_categories(read, cells, kind):
    found = read(csv_of(x=cells)).column("x")
    assert (found.type, found.role) == (kind, "feature")
    assert read(csv_of(x=cells), text=[]).column("x").type == "category"
    assert read(csv_of(x=cells), text="x").column("x").type == "text"


def test_several_stray_words_do_not_turn_numbers_into_categories(read):
    ages = [str(20 + row % 50) for row in range(200)]
    with pytest.raises(DataError, match=r'line 202: column "x" holds "unknown".*4 more lines'):
        read(csv_of(x=[*ages, "unknown", "refused", "tbd", "error", "<18"]))
    assert read(csv_of(x=[*ages, "C1", "C2", "C3", "C4"])).column("x").type == "category"


def test_nanoseconds_are_a_time_that_sorts_as_numbers(read):
    moments = [9 * 10**17, 17 * 10**17]
    assert values(read(csv_of(x=moments), time="x"), "x") == moments


def test_times_that_end_in_the_year_are_not_sorted_as_numbers(read):
    content = csv_of(x=["15012020", "28112019"])
    with pytest.raises(DataError, match=r"data\.date_format"):
        read(content, time="x")
    found = values(read(content, time="x", date_format="%d%m%Y"), "x")
    assert found == [datetime(2020, 1, 15), datetime(2019, 11, 28)]
    with pytest.raises(DataError, match=r"data\.date_format"):
        read(csv_of(x=["1.2020", "12.2019"]), time="x")
    found = values(read(csv_of(x=["1.2020", "12.2019"]), time="x", date_format="%m.%Y"), "x")
    assert found == [datetime(2020, 1, 1), datetime(2019, 12, 1)]


def test_a_time_listed_as_missing_is_missing_among_many_different_times(read, monkeypatch):
    monkeypatch.setattr(spellings, "MAX_SPELLINGS", 10)
    days = [datetime(2020, 1, 1) + timedelta(days=n) for n in range(2_000)]
    cells = [f"{day:%Y-%m-%d}" for day in days]
    table = read(csv_of(x=cells), missing=cells[:3])
    assert values(table, "x") == [None] * 3 + days[3:]


IDS = [f"C{n}" for n in range(3000)]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("cells", "kind", "role", "firsts"),
    [
        ([cell for one in IDS for cell in ("NA", one)], "category", "identifier", [None, "C0"]),
        (["NA"] * 5000 + [f"some item {one}" for one in IDS], "text", "feature", [None, None]),
        (["NA", "EU", *IDS], "category", "identifier", ["NA", "EU"]),
        (["S\u00e3o", "Sa\u0303o", *IDS], "category", "identifier", ["S\u00e3o"] * 2),
    ],
)
def test_words_judged_by_a_sample_are_read_as_all_rows_would_have_it(
    tmp_path, monkeypatch, order, cells, kind, role, firsts
):
    monkeypatch.setattr(spellings, "MAX_SPELLINGS", 1000)
    rows = pl.DataFrame({"x": cells[::order]}).with_columns(label=pl.row_index() % 2)
    rows.write_csv(tmp_path / "t.csv")
    rows.write_parquet(tmp_path / "t.parquet")
    for name in ("t.csv", "t.parquet"):
        table = load_data(path=str(tmp_path / name))
        assert (table.column("x").type, table.column("x").role) == (kind, role)
        assert values(table, "x")[::order][:2] == firsts
