import numpy as np
import polars as pl
import pytest

from fourfold.report.residuals import residuals


@pytest.mark.parametrize("shift", [0, 5, -0.1, 1e17])
def test_misses_that_are_all_the_same_make_one_bar(shift, tmp_path):
    actual = np.arange(100, 600) / 100
    path = tmp_path / "predictions.parquet"
    pl.DataFrame({"label": actual, "prediction": actual + shift}).write_parquet(path)
    found = residuals(path, held_out=False, with_points=False)
    bar = found.counts.index(len(actual))
    assert found.edges[bar] < shift < found.edges[bar + 1]
