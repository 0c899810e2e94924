from types import SimpleNamespace

import numpy as np
import polars as pl

from fourfold.data.sides import SIDES
from fourfold.data.table import Column, Table
from fourfold.metrics.arrays import as_predictions
from fourfold.metrics.scored import Scored
from fourfold.store import predictions as module


def test_stretches_join_up_with_their_own_rows_and_ids(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "STRETCH_ROWS", 7)
    place, rows = np.arange(50), np.arange(1, 50, 2)
    frame = pl.LazyFrame({"row": place + 1, "input.label": [f"id{k}" for k in place]})
    ids = Column("label", "category", "id", verbatim=True)
    table = Table(frame, (ids,), "binary", ("no", "yes"), len(place))
    scored = Scored(rows=rows, predictions=as_predictions(rows % 3 == 0, rows / 50), is_test=None)
    split = SimpleNamespace(side=place % len(SIDES), fold=None)
    module.write_predictions(scored, table, split, path := tmp_path / "model.parquet")
    assert pl.read_parquet(path).to_dicts() == [
        {
            "row": k + 1,
            "split": SIDES[k % len(SIDES)],
            "label": "no" if k % 3 else "yes",
            "score": k / 50,
            "prediction": "yes" if k >= 25 else "no",
            "input.label": f"id{k}",
        }
        for k in rows.tolist()
    ]
