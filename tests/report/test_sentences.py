import pytest

from fourfold.records.diagnosis import ErrorSummary
from fourfold.records.performance import Comparison, Estimate
from fourfold.records.result import ModelResult, Result
from fourfold.records.table import SplitSummary
from fourfold.report.sentences import lead


def run(higher_is_better, low, high, as_good=()):
    def model(against=None):
        errors = ErrorSummary(split="validation", counts={}, categories={})
        metrics = {"m": Estimate(0.5)}
        return ModelResult(kind="linear", metrics=metrics, errors=errors, against_baseline=against)

    against = Comparison(metric="m", a=0, b=0, difference=Estimate(0, low, high))
    return Result(
        **dict.fromkeys(("name", "run_id", "run_dir", "started", "version"), ""),
        status="passed",
        metric="m",
        higher_is_better=higher_is_better,
        best="new",
        baseline="old",
        as_good=as_good,
        split=SplitSummary(mode="holdout", rows={"train": 1, "validation": 1, "test": 1}),
        models={"old": model(), "new": model(against)},
    )


@pytest.mark.parametrize(
    ("result", "ends"),
    [
        (run(True, 0.1, 0.2), "and clearly beats old."),
        (run(False, -0.2, -0.1), "and clearly beats old."),
        (run(False, 0.1, 0.2), "yet old clearly beats it on the test rows."),
        (run(True, -0.1, 0.2), "rows, but it cannot be told from old."),
        (run(True, 0.1, 0.2, ("tree",)), "beats old, but it cannot be told from tree."),
    ],
)
def test_a_lead_is_called_clear_only_when_its_interval_says_so(result, ends):
    assert lead(result).endswith(ends)
