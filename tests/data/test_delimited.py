import bz2
import csv
import gzip
import io
import lzma
import tempfile
import zipfile
from datetime import datetime
from pathlib import Path

import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fourfold.data.limits import MAX_CELL_BYTES, MAX_COLUMNS
from fourfold.faults import ConfigError, DataError
from tests.loading import contents, csv_of, reader, values

PLAIN = "city,size,label\nOslo,1.5,1\nRome,2.5,0\n"
TABLE = {
    "city": ("category", ["Oslo", "Rome"]),
    "size": ("number", [1.5, 2.5]),
    "label": ("category", ["1", "0"]),
}
SAVED = {
    "semicolons": PLAIN.replace(",", ";").replace(".", ","),
    "tabs": PLAIN.replace(",", "\t"),
    "bars": PLAIN.replace(",", "|"),
    "spaces": PLAIN.replace(",", "   "),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "doubled cr": PLAIN.replace("\n", "\r\r\n"),
    "mixed line ends": "city,size,label\r\nOslo,1.5,1\rRome,2.5,0\n",
    "no last line end": PLAIN.strip(),
    "byte-order mark": "\ufeff" + PLAIN,
    "padding": PLAIN.replace(",", " , "),
    "padded quotes": 'size, city, label\n1.5, "Oslo" , 1\n2.5, "Rome", 0\n',
    "titles": "Report, final\n\nBy us\n" + PLAIN,
    "padded titles": "label,,\n,,\n" + PLAIN,
    "group header": "about,,outcome\n" + PLAIN,
    "sep line": "sep=;\n" + PLAIN.replace(",", ";"),
    "empty rows": "city,size,label\n\nOslo,1.5,1\n,,\n  \nRome,2.5,0\n\n\n",
    "empty columns": ",city,,size,label,\n,Oslo,,1.5,1,\n,Rome,,2.5,0,\n",
    "separator after the rows": "city,size,label\nOslo,1.5,1,\nRome,2.5,0,\n",
    "separator after the header": "city,size,label,\nOslo,1.5,1\nRome,2.5,0\n",
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_table_is_the_same_however_it_is_saved(read, content):
    table = read(content)
    assert contents(table) == TABLE
    assert table.series("row").to_list() == [1, 2]


def zipped(content):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("t.csv", content)
        archive.writestr("__MACOSX/._t.csv", "")
    return packed.getvalue()


def zstd(content):
    return pyarrow.compress(content, "zstd", asbytes=True)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped, zstd])
def test_compressed_files_are_read_whole_or_refused(read, pack):
    packed = pack(PLAIN.encode())
    assert contents(read(packed, "t.csv.gz")) == TABLE
    with pytest.raises(DataError, match=r"t\.csv\.gz cannot be read"):
        read(packed[:-9], "t.csv.gz")


@pytest.mark.parametrize("encoding", ["cp949", "utf-16", "utf-16-le"])
def test_an_encoding_is_given_and_never_guessed(read, encoding):
    content = "city,label\n서울,1\n부산,0\n".encode(encoding)
    assert values(read(content, encoding=encoding), "city") == ["서울", "부산"]
    with pytest.raises(DataError, match=r"(?s)t\.csv, line \d.*data\.encoding"):
        read(content)


@pytest.mark.parametrize("name", ["t.csv", "t.jsonl"])
def test_a_wrong_byte_far_down_is_refused_with_its_line(read, name):
    row = b"Oslo,1\n" if name == "t.csv" else b'{"city": "Oslo", "label": 1}\n'
    content = row.replace(b"Oslo,1", b"city,label") + row * 4_000 + row.replace(b"O", b"\xd6")
    with pytest.raises(DataError, match="line 4002: the byte 0xD6 is not utf-8"):
        read(content, name)


REFUSED = {
    "short row": (PLAIN + "Bern,1\nOslo,3,0\n", r"line 4 has 2 fields.*data\.short_rows"),
    "short row above a long one": (PLAIN + "Bern,1\nOslo,3,0,", "line 4 has 2 fields"),
    "short row beside a quoted comma": (PLAIN + '"a,b",1\n', "line 4 has 2 fields"),
    "long row": (PLAIN + "Bern,1,5,0\n", "line 4 has 4 fields"),
    "long first row": ("city,label\nBern,1,5\nOslo,0\n", "line 2 has 3 fields"),
    "note": (PLAIN + "\nSource: us\n", r"line 5.*data\.last_line: 4"),
    "second table": (PLAIN + PLAIN, r"line 4: the header appears again.*data\.last_line"),
    "other table": ("a,label\nx,yes\ny,no\n\nb,kind\nz,no\n", r"line 5.*data\.last_line: 3"),
    "totals": (PLAIN + "Total,4.0,1\n", r"line 4.*totals.*data\.last_line: 3"),
    "open quote": (PLAIN + '"Bern,1,0\nOslo,1,0\n"Rome",1,0\n', r"line 4: a quote.*data\.quote"),
    "cut in a quote": (PLAIN + 'Bern,1,"0\n', "line 4: a quote"),
    "one name twice": ("a,a,label\n1,2,1\n", 'line 1: two columns are named "a"'),
    "only a header": ("city,label\n", "has no rows"),
    "only blanks": ("\n \n", "has no rows"),
    "nothing": ("", "is empty"),
    "too wide": ("label" + ",c" * MAX_COLUMNS + "\n", "limit of 10,000"),
    "long first cell": (PLAIN + "x" * (MAX_CELL_BYTES + 1) + ",1,0\n", "line 4.*limit"),
    "long later cell": (PLAIN + "a,1,0\n" * 300 + "x" * (MAX_CELL_BYTES + 1) + ",1,0", "limit"),
}


@pytest.mark.parametrize(("content", "says"), REFUSED.values(), ids=REFUSED)
def test_what_is_in_doubt_is_refused_with_its_line(read, content, says):
    with pytest.raises(DataError, match=f"(?s)t.csv.*{says}"):
        read(content)


def test_keys_settle_what_is_in_doubt(read):
    two = "city,label\nBern,1\n\n" + PLAIN
    assert contents(read(two, skip_lines=3)) == TABLE
    assert read(two, last_line=2).rows == 1
    assert contents(read(PLAIN.replace(",", "~"), separator="~")) == TABLE
    assert values(read("label,size\n1,2\n0\n", short_rows="fill"), "size") == [2, None]
    assert values(read('label\tw\n1\t"a\n0\tb\n', quote="none"), "w") == ['"a', "b"]
    assert values(read("label,w\n1,'a,b'\n0,c\n", quote="'"), "w") == ["a,b", "c"]


@pytest.mark.parametrize("above", ["", "A title\n", "A title,,\n\n", "City,Size,Label\n"])
def test_given_names_go_with_titles_and_with_their_own_header(read, above):
    assert contents(read(above + PLAIN.partition("\n")[2], columns=list(TABLE))) == TABLE


def test_a_short_first_row_is_not_taken_for_a_title(read):
    with pytest.raises(DataError, match=r"line 1 has 2 fields, but data\.columns has 3"):
        read("Oslo,1\nRome,2.5,0\nBern,2,1\n", columns=list(TABLE))


def test_a_file_without_the_target_says_what_it_has(read):
    with pytest.raises(ConfigError, match=r'no column "lable"\. Did you mean "label"'):
        read("Title\n" + PLAIN.replace(",", ";"), target="lable")
    with pytest.raises(ConfigError, match=r"data\.columns"):
        read("Oslo,1.5,1\nRome,2.5,0\n")


@pytest.mark.parametrize("end", ["", "\n\nc,1"])
def test_lines_count_titles_and_quoted_line_breaks(read, end):
    table = read('Title\nnote,label\n"a\nb",1\n"say ""b""",0' + end)
    assert values(table, "note")[:2] == ["a\nb", 'say "b"']
    assert [table.where(0), table.where(1)] == ["t.csv, line 3", "t.csv, line 5"]


def test_an_empty_line_below_the_header_is_counted(read):
    assert read("x^2,label\n\n1,1\n").where(0) == read("x^2,label\n1,1\n1,0").where(1)


def test_quotes_inside_a_field_are_text(read):
    assert values(read('size,label\n5" disk,1\n3" x 4",0\n'), "size") == ['5" disk', '3" x 4"']


def test_a_word_far_below_printed_decimals_is_still_seen(read):
    assert values(read(csv_of(x=["0.25"] * 300 + ["None"])), "x")[-2:] == [0.25, None]
    with pytest.raises(DataError, match='line 302: column "x" holds "oops"'):
        read(csv_of(x=["0.25"] * 300 + ["oops"]))


WORDS = st.text("ab é한,;|\t\"'\n*", max_size=8).map(lambda text: f"w{text}w")
ROWS = st.lists(
    st.tuples(
        WORDS,
        st.none() | st.floats(-1e9, 1e9),
        st.integers(1, 9999).map("{:05}".format),
        st.datetimes(datetime(1900, 1, 1), datetime(2100, 1, 1)),
        st.sampled_from(["yes", "no"]),
    ),
    min_size=1,
    max_size=12,
)


@settings(max_examples=60)
@given(
    rows=ROWS,
    order=st.permutations(range(5)),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    end=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    title=st.sampled_from(["", "Export of today\n\n"]),
    pad=st.sampled_from(["", " "]),
)
def test_random_tables_in_random_dialects_are_read_back(
    rows, order, separator, decimal, end, quoting, encoding, title, pad
):
    names = ["*", "amount, net", "^code$", "when", "label"]
    writer = csv.writer(
        text := io.StringIO(), delimiter=separator, lineterminator=end, quoting=quoting
    )
    writer.writerow([names[at] for at in order])
    for word, number, *rest in rows:
        cells = [word, "" if number is None else repr(number).replace(".", decimal), *rest]
        writer.writerow([f"{pad}{cells[at]}{pad}" for at in order])
    with tempfile.TemporaryDirectory() as folder:
        content = (title + text.getvalue()).encode(encoding)
        table = reader(Path(folder))(content, encoding=encoding, decimal=decimal)
    assert list(zip(*(values(table, name) for name in names), strict=True)) == rows


def test_a_cell_stays_as_written_however_the_file_starts(read):
    table = read("label,x\n" + "0,0.25\n" * 300 + "1,0.50\n1,5\n")
    assert table.series(table.column("x").written_key).tail(2).to_list() == ["0.50", "5"]


def test_a_label_given_as_the_target_does_not_make_its_row_the_header(read):
    with pytest.raises(ConfigError, match='has no column "spam"'):
        read("kind,text\nham,a\nspam,b\nham,c\nspam,d\n", target="spam", positive="spam")


@pytest.mark.parametrize("above", ["", "# Orders, by day\n", "#order,label\n"])
def test_a_first_row_that_starts_with_a_hash_is_kept(read, above):
    assert read(f"{above}#1001,1\nA2,0\nA3,1\n", columns=["order", "label"]).rows == 3


@pytest.mark.parametrize(
    "foot", ["Total,4\nAverage,2\n", "Total,4\nSource: sales,\n", "Average,2\n"]
)
def test_totals_are_found_above_other_closing_rows(read, foot):
    with pytest.raises(DataError, match=r"line 4: .* totals.\nSet data.last_line: 3 "):
        read(f"shop,label\na,1.5\nb,2.5\n{foot}")
