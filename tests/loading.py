"""Write a file and load it, for tests that are about reading."""

import polars as pl

from fourfold.config.root import Config
from fourfold.data.load import Wanted, load
from fourfold.data.source import open_source


def load_data(config=None, **data):
    """The table of these `data` keys, with any other keys of the config."""
    whole = Config.model_validate({"data": {"target": "label", **data}, **(config or {})})
    return load(open_source(whole.data), Wanted.of(whole))


def reader(folder):
    def read(content, name="t.csv", config=None, **data):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_data(config, path=str(path), **data)

    return read


def csv_of(**columns):
    """A CSV of these columns, with a label of 0 and 1 unless one is given."""
    rows = len(next(iter(columns.values())))
    columns = {"label": [str(n % 2) for n in range(rows)], **columns}
    return pl.DataFrame(columns).write_csv()


def values(table, name):
    return table.series(table.column(name).key).to_list()


def contents(table):
    return {c.name: (c.type, values(table, c.name)) for c in table.columns}


def supplied(**spec):
    return {"models": {"m": {"kind": "supplied", **spec}}}
