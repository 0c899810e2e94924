import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold.metrics.arrays import as_predictions
from fourfold.metrics.sample import Sample
from fourfold.metrics.sweep import Sweep
from fourfold.records.diagnosis import ErrorSummary
from fourfold.records.result import ModelResult
from fourfold.report.curves import curves

MODEL = ModelResult(
    kind="supplied",
    threshold=0.7,
    metrics={},
    errors=ErrorSummary(split="all", counts={}, categories={}),
)
scores = st.floats(0, 1) | st.floats(-1e6, 1e6) | st.sampled_from([0.7, 0.99999, 0.999999])


@given(
    rows=st.lists(st.tuples(st.booleans(), scores), min_size=1, max_size=200),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_every_stop_counts_the_rows_at_or_above_it(tmp_path, rows, dtype):
    label, score = np.array([row[0] for row in rows]), np.array([row[1] for row in rows], dtype)
    predictions = as_predictions(label, score, positive=True)
    Sweep.of(Sample(predictions).ranks).frame().write_parquet(path := tmp_path / "sweep.parquet")
    found = curves(path, MODEL)
    for stop in found.stops:
        flagged = score >= dtype(stop.threshold)
        cells = [flagged & label, flagged & ~label, ~flagged & label, ~flagged & ~label]
        assert [stop.tp, stop.fp, stop.fn, stop.tn] == [cell.sum() for cell in cells]
    assert found.stops[found.start].threshold == 0.7
    assert found.stops[-1].tp + found.stops[-1].fp == 0
    assert sum(found.positives) == pytest.approx(float(label.any()), abs=1e-3)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_largest_floats_are_scores_too(tmp_path, dtype):
    score = np.nan_to_num(np.array([-np.inf, -2, 1, np.inf], dtype))
    sweep = {"threshold": score, "tp": [2, 2, 1, 1], "fp": [2, 1, 1, 0]}
    pl.DataFrame(sweep).write_parquet(path := tmp_path / "sweep.parquet")
    found = curves(path, MODEL)
    assert {(stop.tp, stop.fp) for stop in found.stops} == {(2, 2), (2, 1), (1, 1), (1, 0)}
    assert np.isfinite(found.edges).all()
    assert (found.negatives[0], found.positives[-1]) == (0.5, 0.5)
