from dataclasses import replace

import pytest

from fourfold.records.diagnosis import ErrorSummary
from fourfold.records.gates import Change, Reference
from fourfold.records.performance import Comparison, Estimate
from fourfold.records.result import ModelResult, Result
from fourfold.records.table import SplitSummary
from fourfold.report.sentences import lead, since_reference
from fourfold.stats.unpaired import unpaired


def run(higher_is_better, low, high, as_good=(), p_value=0.02):
    def model(against=None):
        errors = ErrorSummary(split="validation", counts={}, categories={})
        metrics = {"m": Estimate(0.5)}
        return ModelResult(kind="linear", metrics=metrics, errors=errors, against_baseline=against)

    against = Comparison(metric="m", a=0, b=0, difference=Estimate(0, low, high), p_value=p_value)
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
        (run(False, 0.1, 0.2, ("old",)), "yet old clearly beats it on the test rows."),
        (run(True, -0.1, 0.2), "rows, but it is not clearly better than old."),
        (run(True, 0.1, 0.2, ("tree",)), "beats old, but it is not clearly better than tree."),
    ],
)
def test_a_lead_is_called_clear_only_when_its_interval_says_so(result, ends):
    assert lead(result).endswith(ends)


@pytest.mark.parametrize(
    ("rows", "p_value", "clear"),
    [("validation", 0.02, True), ("all", 0.02, False), ("all", 0.005, True)],
)
def test_a_lead_on_the_rows_that_chose_it_allows_for_the_number_of_models(rows, p_value, clear):
    result = run(True, 0.01, 0.2, p_value=p_value)
    models = result.models | dict.fromkeys("abcd", result.models["new"])
    result = replace(result, models=models, split=replace(result.split, rows={rows: 1}))
    assert ("clearly beats" in lead(result), "luck" in lead(result)) == (clear, not clear)


@pytest.mark.parametrize(
    ("now", "verdict", "says"),
    [
        (None, "same", "m cannot be measured now"),
        (0.9, "worse", "clearly worse when both are compared on the same rows."),
        (0.7, "worse", "clearly worse."),
    ],
)
def test_the_change_since_the_reference_agrees_with_its_figures(now, verdict, says):
    outcome = unpaired("m", Estimate(0.8), Estimate(now))
    change = Change(metric="m", model="", reference_model="", outcome=outcome, verdict=verdict)
    result = replace(run(True, 0, 0), reference=Reference(run_id="", started=""), change=change)
    assert says in since_reference(result)
