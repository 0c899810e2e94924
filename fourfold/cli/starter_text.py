"""A first config as text: what was chosen with its reasons, and what to try next as comments."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from fourfold.cli.terminal import printable
from fourfold.config.reading import PATH_KEYS
from fourfold.config.root import DEFAULT_MODELS, Config
from fourfold.config.yaml_text import to_yaml
from fourfold.data.table import Table

_SLICE_VALUES = range(2, 13)
_SLICES, _SLICE_CANDIDATES = 2, 20
_NOTES = {
    "data.positive": "The label to find. Precision and recall are about it.",
    "task": "Stated, so that it holds on a day when the target has more values or fewer.",
}


def starter_text(config: Config, table: Table, reasons: Mapping[str, str], path: Path) -> str:
    written = config.model_dump(mode="json", exclude_defaults=True)
    for key in PATH_KEYS:
        section, name = key.split(".")
        if name in written.get(section, ()):
            written[section][name] = _relative(written[section][name], path.absolute().parent)
    if written["name"] == path.stem:
        del written["name"]
    notes = _NOTES | dict(reasons)
    data = [
        line
        for key, value in written.pop("data").items()
        for line in _entry(key, value, notes.get(f"data.{key}"))
    ]
    blocks = [
        [_comment(f"A {table.task} task on {table.rows:,} rows: fourfold run {path.name}")],
        ["data:", *(f"  {line}" for line in (*data, *_data_hints(config, table)))],
        *(_entry(key, value, notes.get(key)) for key, value in written.items()),
        *_hints(config, table),
    ]
    return "\n\n".join("\n".join(block) for block in blocks) + "\n"


def _relative(path: str, folder: Path) -> str:
    """Data near the config moves with it; data far away does not."""
    if not Path(path).is_relative_to(folder.parent) or folder.parent == Path(folder.anchor):
        return path
    return Path(
        os.path.relpath(Path(path).parent.resolve(), folder.resolve()), Path(path).name
    ).as_posix()


def _entry(key: str, value: Any, note: str | None) -> list[str]:
    # The last line only keeps the mapping from being written in braces.
    lines = to_yaml({key: value, "end": []}).splitlines()[:-1]
    return [_comment(note), *lines] if note else lines


def _hint(key: str, value: Any, note: str) -> list[str]:
    return [_comment(note), *(f"# {line}" for line in _entry(key, value, None))]


def _comment(text: str) -> str:
    return f"# {printable(' '.join(text.split()))}"


def _data_hints(config: Config, table: Table) -> Iterator[str]:
    if config.data.id is None and (names := table.having("identifier", "counter")):
        yield from _hint("id", names[0].name, "If this names each row for good:")
    times = [column for column in table.having("feature") if column.type == "time"]
    if config.data.time is None and times:
        yield from _hint("time", times[0].name, "To test on the latest rows, as a forecast must:")


def _hints(config: Config, table: Table) -> Iterator[list[str]]:
    if not config.slices and (slices := _slices(table)):
        yield _hint("slices", slices, "To give every metric for each value of some columns:")
    if config.models == DEFAULT_MODELS and not config.hypotheses:
        idea = {
            "statement": "Shallower trees overfit less.",
            "model": "xgboost",
            "change": {"params.max_depth": 3},
        }
        note = f"The models are {', '.join(DEFAULT_MODELS)}. To test a change to one:"
        yield _hint("hypotheses", {"shallow-trees": idea}, note)


def _slices(table: Table) -> list[str]:
    columns = [c for c in table.having("feature") if c.type == "category"][:_SLICE_CANDIDATES]
    counts = table.frame.select(pl.col(column.key).n_unique() for column in columns).collect()
    return [column.name for column in columns if counts[column.key][0] in _SLICE_VALUES][:_SLICES]
