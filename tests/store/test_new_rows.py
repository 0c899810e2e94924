import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fourfold
from fourfold.faults import PassingError
from fourfold.store import new_rows

ROWS = pl.DataFrame(
    {"*": np.arange(60.0), "shop": ["a", "b", None] * 20, "sold": ["no", "yes"] * 30}
)


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    settings = {"models": {"linear": {"kind": "linear"}}}
    out = tmp_path_factory.mktemp("runs")
    return fourfold.evaluate(ROWS, target="sold", settings=settings, out=out)


@pytest.fixture
def batches(result, tmp_path, monkeypatch):
    def of(cells):
        monkeypatch.setattr(new_rows, "_CELLS_AT_ONCE", cells)
        return new_rows.score_new_rows(result, "linear", str(tmp_path / "new.parquet"), {})[0]

    ROWS.write_parquet(tmp_path / "new.parquet")
    return of


@pytest.mark.parametrize(
    ("name", "read"), [("s.csv", pl.read_csv), ("[s].parquet", pl.read_parquet)]
)
def test_batches_make_one_file(batches, tmp_path, name, read):
    (whole,) = batches(1_000)
    parts = list(batches(20))
    assert len(parts) == 12
    assert new_rows.write_batches(parts, tmp_path / name) == 60
    assert_frame_equal(read((tmp_path / name).read_bytes()), whole, check_dtypes=False)
    assert {path.name for path in tmp_path.iterdir()} == {"new.parquet", name}


def test_nothing_is_written_if_the_source_changes_meanwhile(batches, tmp_path):
    started = batches(20)
    next(started)
    ROWS.reverse().write_parquet(tmp_path / "new.parquet")
    with pytest.raises(PassingError, match="changed while it was read"):
        new_rows.write_batches(started, tmp_path / "s.parquet")
    assert [path.name for path in tmp_path.iterdir()] == ["new.parquet"]
