"""The roles and types that a config gives to a table's columns."""

from fourfold.data.cells import Cells
from fourfold.data.labels import NUMBER
from fourfold.data.names import find_name
from fourfold.data.wanted import Wanted
from fourfold.faults import ConfigError
from fourfold.records.table import ColumnType, Role, Task

TYPES: dict[Role, ColumnType] = {
    # Always text: were 7 a number until some row is called A7, that row would move all others.
    "id": "category",
    "group": "category",
    "split": "category",
    "weight": "number",
    "score": "number",
    "cost": "number",
}
KEYS: dict[Role, str] = {
    "target": "data.target",
    "weight": "data.weight",
    "time": "data.time",
    "group": "data.group",
    "id": "data.id",
    "split": "split.column",
    "score": "score",
    "prediction": "prediction",
    "cost": "cost",
    "ignored": "data.drop",
    "feature": "data.features or data.text",
}
SHARED: tuple[set[Role], ...] = ({"id", "group"}, {"id", "time"}, {"weight", "cost"})
"""Roles that one column may have at once."""
YIELDING: tuple[Role, ...] = ("ignored", "feature")
YEAR_LAST = r"^([0-9]{3,4}|[0-9]{1,2}\.)(19|20)[0-9]{2}$"
"""As numbers, 31012026 and 12.2025 would not sort by time."""
NANOSECONDS = "^[0-9]{17,19}$"
"""In any column but the time, so many digits are a code."""


def claimed_roles(cells: Cells, wanted: Wanted) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for claim in wanted.every_claim():
        name = _find(claim.name, cells, KEYS[claim.role])
        first = roles.setdefault(name, claim.role)
        if first != claim.role and claim.role not in YIELDING and {first, claim.role} not in SHARED:
            raise ConfigError(
                f'Column "{name}" is both {KEYS[first]} and {KEYS[claim.role]}. '
                "It can be only one of them."
            )
    return roles


def claimed_types(cells: Cells, wanted: Wanted, task: Task | None) -> dict[str, ColumnType]:
    data = wanted.data
    types = {_find(name, cells, "data.types"): kind for name, kind in data.types.items()}
    types |= {_find(name, cells, "data.text"): "text" for name in data.text or ()}
    for name, role in claimed_roles(cells, wanted).items():
        if role in TYPES:
            types[name] = TYPES[role]
        elif role == "time" and (data.date_format or _all_like(cells, name, YEAR_LAST)):
            types.setdefault(name, "time")
        elif role == "time" and _all_like(cells, name, NANOSECONDS):
            types.setdefault(name, "number")
        elif role in ("target", "prediction") and task == "regression":
            types[name] = "number"
    return types


def _all_like(cells: Cells, name: str, pattern: str) -> bool:
    """Judged by the first rows."""
    like = cells.text(name).str.contains(pattern)
    return cells.starts_with(like) and not cells.starts_with(~like)


def _find(name: str, cells: Cells, key: str) -> str:
    try:
        return find_name(name, cells.types, cells.title)
    except ConfigError as error:
        headless = any(NUMBER.fullmatch(other) for other in cells.types)
        advice = "\nIf the file has no header, name its columns in data.columns." * headless
        raise ConfigError(f"{key}: {error}{advice}") from None
