"""Which line of a text file or a sheet names the columns, and the names that it gives."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from fourfold.config.data import DataConfig
from fourfold.data.cells import quoted
from fourfold.data.limits import MAX_COLUMNS
from fourfold.data.names import PADDING, fold, tidy
from fourfold.faults import DataError

UNNAMED = "unnamed"


@dataclass(frozen=True)
class Record:
    line: int
    last_line: int
    """Later than `line` if a cell holds a line break."""
    fields: Sequence[str]

    @cached_property
    def filled(self) -> int:
        return len(self.fields) - [field.strip(PADDING) for field in self.fields].count("")

    def names_any(self, known: Collection[str]) -> bool:
        return any(fold(field) in known for field in self.fields)


@dataclass(frozen=True)
class Header:
    names: tuple[str, ...]
    """One for each field; empty where the file gives none."""
    line: int
    lines_above_rows: int


def usual_width(head: Sequence[Record]) -> int:
    """The commonest number of fields. Titles and notes have one, and get no vote."""
    widths = Counter(len(record.fields) for record in head if record.filled > 1)
    return max(widths, key=lambda width: (widths[width], width), default=1)


def find_header(
    head: Sequence[Record], data: DataConfig, known: Collection[str], file: str
) -> Header:
    """`known` holds folded names that the header is expected to have."""
    records = [record for record in head if record.filled and record.line > (data.skip_lines or 0)]
    if not records:
        below = f" below line {data.skip_lines} (data.skip_lines)" if data.skip_lines else ""
        raise DataError(f"{file} has no rows{below}.")
    if data.columns is not None:
        return _given_header(records, data.columns, data.skip_lines is None)
    found = records[0]
    if data.skip_lines is None:
        fullest = max(record.filled for record in records)
        wide = [record for record in records if 2 * record.filled > fullest]
        named = (r for r in (*wide, *records) if r.names_any(known))
        found = next(named, wide[0])
        if _is_data(found, wide, known):
            found = wide[0]
    return Header(tuple(map(tidy, found.fields)), found.line, found.last_line)


def _is_data(record: Record, rows: Sequence[Record], known: Collection[str]) -> bool:
    """Whether the name stands in its column on other rows too, as `spam` does among labels."""
    places = [at for at, field in enumerate(record.fields) if fold(field) in known]
    others = (row.fields for row in rows if row.fields != record.fields)
    return len(places) == 1 and any(
        other[places[0] : places[0] + 1] == record.fields[places[0] : places[0] + 1]
        for other in others
    )


def _given_header(records: Sequence[Record], names: Sequence[str], titles: bool) -> Header:
    def is_title(record: Record) -> bool:
        short = 2 * len(record.fields) <= len(names) and record.filled <= 2
        # A full row may start with an order number such as #1001, or with a hashtag.
        mark = "# " if len(record.fields) == len(names) else "#"
        return short or record.fields[0].startswith(mark) or record.filled == 1 < len(names) - 1

    first = next((r for r in records if not (titles and is_title(r))), records[0])
    is_header = [fold(field.lstrip("#")) for field in first.fields if field] == [
        fold(name.lstrip("#")) for name in names
    ]
    above = first.last_line if is_header else first.line - 1
    return Header(tuple(map(tidy, names)), first.line, above)


def unique_names(given: Sequence[str], place: str) -> list[str]:
    check_width(len(given), place)
    spare = (
        f"{UNNAMED} {n}" for n in range(1, 2 * len(given) + 1) if f"{UNNAMED} {n}" not in given
    )
    names = [tidy(name) or next(spare) for name in given]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise DataError(
            f"{place}: two columns are named {quoted(twice[0])}.\n"
            "Rename one. If the file has no header, name its columns in data.columns."
        )
    return names


def check_width(columns: int, place: str) -> None:
    if columns > MAX_COLUMNS:
        raise DataError(
            f"{place}: {columns:,} columns are more than the limit of {MAX_COLUMNS:,}.\n"
            "Keep the columns that matter."
        )
