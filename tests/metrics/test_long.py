from dataclasses import astuple, replace

import numpy as np
import pytest

from fourfold.config.metrics import Cost
from fourfold.metrics.estimate import estimate
from fourfold.metrics.long import long_table, slice_lines
from fourfold.metrics.registry import MetricSet
from tests.metrics.samples import TASKS, sample

ROWS, NAMES = 300, tuple("abcdefgh")
DESIGNS = {
    "plain": lambda p: replace(p, weight=None),
    "weighted": lambda p: p,
    "grouped": lambda p: replace(p, cluster=np.arange(ROWS) // 7),
    "folded": lambda p: replace(p, fold=np.arange(ROWS) % 3),
    "signed": lambda p: p if p.score is None else replace(p, score=p.score - 0.4),
}


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("task", TASKS)
def test_slices_measured_together_are_as_if_each_stood_alone(task, design, monkeypatch):
    monkeypatch.setattr("fourfold.metrics.long._ROWS_AT_ONCE", 200)
    p, metrics = sample(task, ROWS, weighted=True, tied=True), MetricSet(task, 2, Cost(fp=1, fn=5))
    codes = np.random.default_rng(0).choice([0, 3, 7], ROWS)
    # A slice of one row, one of weight 0, one of a single class, and one without rows.
    codes[0], codes[1:3], p.weight[1:3] = 1, 2, 0
    codes[np.flatnonzero(p.label == p.label[-1])[-5:]] = 5
    p = DESIGNS[design](replace(p, probabilities=design != "signed"))
    found = long_table(slice_lines(p, "x", (codes, NAMES), metrics))
    assert found["slice"].unique(maintain_order=True).to_list() == list("abcdfh")
    lines = found.select("slice", "metric", "value", "low", "high", "note").rows()
    for name, metric, *figures in lines:
        if metric in metrics:
            alone = estimate(p.take(codes == NAMES.index(name)), metrics.get(metric))
            assert figures == pytest.approx(astuple(alone)), (name, metric)
