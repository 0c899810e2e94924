"""Whether a column of text holds numbers, and with which decimal mark."""

from collections.abc import Callable

import polars as pl

from fourfold.data.cells import Cells, quoted
from fourfold.data.numbers import DOUBTFUL, EXACT_INTEGERS, MARKS, Mark, notation_of, pattern, unit
from fourfold.data.reading import RawColumn, Reading
from fourfold.data.spellings import Spellings, are_strays

TableMarks = Callable[[Mark], bool]
"""Whether some column of the table plainly uses this decimal mark."""
NUMBER = f"{pattern('.')}|{pattern(',')}"
MARKED = "[0-9][.,][0-9]"
TELLING = {".": "[.．]|,.*,", ",": r",|\..*\."}
"""What a number holds if it can be read with this decimal mark alone."""
LONG_DIGITS = len(str(EXACT_INTEGERS))
CODE = rf"^0+[1-9][0-9]*$|^-?[0-9]{{{LONG_DIGITS},}}$"


def read_numbers(column: RawColumn, used: TableMarks) -> Reading | None:
    """None if the column is not one of numbers."""
    odd = column.odd
    value = _values(column, odd, used)
    if value is not None and odd.one_in > 1 and (others := column.unread_by(value).filled):
        odd = odd.joined(others)
        value = _values(column, odd, used)
    if value is None or (column.given is None and _are_codes(column, odd)):
        return None
    if odd.filled:
        column.refuse_strays(value, "number")
    finite = value is column.plain and column.census.finite
    value = without_codes(value if finite else value.fill_nan(None), column)
    return Reading("number", value, finite=finite)


def without_codes(number: pl.Expr, column: RawColumn) -> pl.Expr:
    """With null for codes such as -999 that `data.missing` lists."""
    for word in column.data.missing:
        if (code := pl.Series([word]).cast(pl.Float64, strict=False).item()) is not None:
            number = pl.when(number != code).then(number)
    return number


def uses_mark(column: RawColumn, mark: Mark) -> bool:
    """Whether these are numbers of which some can be read with this mark alone."""
    if mark == "," and not column.odd.like(MARKED).any():
        return False
    numbers = column.odd.filled.like(pattern(mark)).all()
    return numbers and _has_only(mark, column)


def _has_only(mark: Mark, column: RawColumn) -> bool:
    """Whether some cell is a number with this decimal mark, and none with the other."""
    cells, text = column.cells, column.odd.text
    other: Mark = "," if mark == "." else "."
    only = text.str.contains(pattern(mark)) & ~text.str.contains(pattern(other))
    return cells.starts_with(only) or _rows_like(column, TELLING[mark]).any(only)


def _rows_like(column: RawColumn, piece: str) -> Cells:
    """A short pattern spares most rows the long ones."""
    return column.cells.where(column.cells.text(column.name).str.contains(piece))


def _values(column: RawColumn, odd: Spellings, used: TableMarks) -> pl.Expr | None:
    filled = odd.filled
    is_number = filled.like(NUMBER)
    numbers, words = filled.where(is_number), filled.where(~is_number)
    if column.given is None and not _mostly_numbers(column, numbers, words):
        return None
    mark = _mark(column, numbers, used)
    if mark == "." and not numbers:
        return column.plain
    _refuse_mixed_units(column, odd.text, numbers.texts)
    dotted = mark == "," and _rows_like(column, r"\.").any(odd.text.str.contains(pattern(",")))
    return column.cells.computed(notation_of(numbers.texts, mark, dotted).parse(odd.text))


def _mostly_numbers(column: RawColumn, numbers: Spellings, words: Spellings) -> bool:
    rows, different = column.plain_rows + numbers.rows, len(numbers)
    if column.plain_rows and words:
        different += column.cells.survey(column.plain.approx_n_unique())[0]
    return rows > 0 and are_strays(words, rows, different)


def _mark(column: RawColumn, odd: Spellings, used: TableMarks) -> Mark:
    """The column's own cells decide; else `data.decimal`; else the table's other columns."""
    cells, given, text = column.cells, column.data.decimal, odd.text
    commas, doubtful = odd.like(",").any(), text.str.contains(DOUBTFUL)
    if not (commas or given == "," or (given is None and used(","))):
        return "."
    if (odd.like(pattern(",")) & ~odd.like(pattern("."))).any():
        if _has_only(".", column) and cells.any(doubtful):
            advice = "Write all numbers of a column with one decimal mark."
            cells.refuse(column.name, doubtful, ", among decimal commas and points", advice)
        return ","
    if _has_only(".", column) or not cells.any(doubtful):
        return "."
    marks = [given] if given else [mark for mark in MARKS if used(mark)]
    if len(marks) != 1 or not (commas or given):
        advice = 'Set data.decimal to the decimal mark of this table: "," or ".".'
        cells.refuse(
            column.name, doubtful, ", whose mark may set off decimals or thousands", advice
        )
    return marks[0]


def _refuse_mixed_units(column: RawColumn, text: pl.Expr, odd: pl.Series) -> None:
    """Amounts in two currencies are not one quantity, and 5 beside 7% may be 5% or 500%."""
    units = odd.to_frame("text").select(unit(pl.col("text")).unique().sort())["text"].to_list()
    if not (signs := [sign for sign in units if sign]):
        return
    alike = [signs[0]] if "%" in signs else [signs[0], ""]
    other = ~unit(text).is_in(alike) & text.str.contains(NUMBER) & text.str.contains("[1-9]")
    advice = (
        "Write all numbers of a column in one unit, or set "
        f"data.types: {{{quoted(column.name)}: category}}."
    )
    column.cells.refuse(column.name, other, f", beside numbers in {signs[0]}", advice)


def _are_codes(column: RawColumn, odd: Spellings) -> bool:
    """Whole numbers with leading zeros, or with more digits than a float keeps."""
    cells, plain = column.cells, column.plain
    if odd.like(MARKED).any():
        return False
    fraction = plain.is_finite() & (plain != plain.floor())
    if cells.starts_with(fraction):
        return False
    text = cells.text(column.name)
    longest = cells.survey(text.str.len_bytes().max())[0] or 0
    code = text.str.starts_with("0") & (plain >= 1)
    if longest >= LONG_DIGITS:
        code |= (plain.abs() >= EXACT_INTEGERS) & text.str.contains(CODE)
    return (odd.like(CODE).any() or (longest > 1 and cells.any(code))) and not cells.any(fraction)
