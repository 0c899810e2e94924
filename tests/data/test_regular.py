import csv
import io
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from fourfold.data.sources import regular
from fourfold.data.sources.header import Header
from fourfold.data.sources.text import Text

CELLS = st.sampled_from(
    ["", "a", "b c", "x^2", "\ufeff", '"a,b"', '"a\nb"', '"a\n\r\n\n"', '"a""b"']
)
SLIPS = st.sampled_from(['"', "\r", ",", "\n"])
ENDS = st.sampled_from(["\n", "\r\n", "\n\n", "\r\n\r\n"])
ROWS = st.lists(st.tuples(st.lists(CELLS, min_size=3, max_size=3).map(",".join), ENDS))
BODIES = ROWS.map(lambda rows: "a,b,c\n" + "".join(row + end for row, end in rows))
BLOCKS = st.integers(1, 40) | st.just(1000)


def split(body, block_bytes):
    text, header = Text(f"x,y,z\n{body}".encode()), Header(("x", "y", "z"), 1, 1)
    with patch.object(regular, "BLOCK_BYTES", block_bytes):
        found = regular.split_regular(text, regular.Dialect(",", '"'), header)
    return found and list(zip(found[1], map(list, found[0].fill_null("").rows()), strict=True))


def by_the_standard_library(body):
    reader, line, rows = csv.reader(io.StringIO(body, newline="")), 2, []
    for fields in reader:
        rows.append((line, fields or ["", "", ""]))
        line = reader.line_num + 2
    return rows


@given(BODIES, BLOCKS)
def test_rows_and_lines_do_not_depend_on_where_blocks_end(body, block_bytes):
    assert split(body, block_bytes) == by_the_standard_library(body)


@settings(max_examples=300)
@given(BODIES, BLOCKS, st.integers(0, 200), SLIPS | st.just(""))
def test_a_slip_is_read_rightly_or_left_to_the_other_reader(body, block_bytes, at, slip):
    at %= len(body) + 1
    slipped = body[:at] + slip + body[at + (not slip) :]
    assert split(slipped, block_bytes) in (None, by_the_standard_library(slipped))
