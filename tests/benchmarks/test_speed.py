import math
import sys

import pytest

from benchmarks.speed import goals, inputs, ours, peer_metrics
from benchmarks.speed.timing import Bench, CommandError, Timing

QUICK, SLOW = Timing(1.0, 0), Timing(5.0, 0)


def test_goals_are_met_or_missed():
    assert [goals.faster("", QUICK, "", SLOW, goal).is_met for goal in (5, 6)] == [True, False]
    assert [goals.within("", SLOW, "", QUICK, times).is_met for times in (5, 4)] == [True, False]
    assert [goals.costs("", SLOW, "", QUICK, extra).is_met for extra in (4, 3)] == [True, False]


def test_answers_that_differ_are_named():
    found = goals.differing({"a": 0.5, "b": 0.5, "c": 1}, {"a": 0.5, "b": 0.6, "c": math.nan}, 0.01)
    assert found == "b is 0.5 against 0.6; c is 1 against nan"
    assert goals.lower({"a": 0.9, "b": 0.5}, {"a": 0.8, "b": 0.6}, 0) == "b is 0.5 against 0.6"


@pytest.mark.parametrize(
    ("our_side", "their_side"),
    [(ours.metrics, peer_metrics.sklearn_metrics), (ours.slices, peer_metrics.pandas_slices)],
)
def test_both_sides_do_the_same_job(our_side, their_side, tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "SLICES", 5)
    inputs.sliced(2000).write_parquet(path := tmp_path / "table.parquet")
    assert not goals.differing(our_side(path)(), their_side(path)(), 1e-9)


def test_a_process_gives_its_output_and_memory_with_telemetry_off(tmp_path):
    code = "import os; held = b'x' * 200_000_000; print(os.environ['DO_NOT_TRACK'])"
    timing = Bench(tmp_path, tmp_path).process(sys.executable, "-c", code)
    assert timing.output == "1\n"
    assert timing.peak_bytes > 200_000_000


def test_a_failed_process_is_not_timed(tmp_path):
    with pytest.raises(CommandError, match="no such peer"):
        Bench(tmp_path, tmp_path).process(sys.executable, "-c", "exit('no such peer')")
