import json
from dataclasses import asdict
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from fourfold.data.sides import TEST, VALIDATION, Split
from fourfold.metrics.aggregate import aggregate
from fourfold.metrics.decide import decide
from fourfold.metrics.registry import MetricSet
from fourfold.metrics.scored import Answers
from tests.metrics.samples import sample
from tests.tables import holdout, make_table


def aggregated(p, slices=(), sweep=None, roles=None, **columns):
    table = make_table({"label": p.label, **columns}, task=p.task, roles=roles)
    split, metrics = holdout(table), MetricSet(p.task)
    train = Answers(rows=split.training(), score=p.score[split.training()])
    answers = Answers(rows=split.scored, score=p.score[split.scored], on_train=train)
    found = aggregate(decide(answers, table, split, 0.5, metrics), table, metrics, slices, sweep)
    json.dumps(asdict(found.performance), allow_nan=False)
    return found, split.side


def test_each_side_has_its_own_figures():
    p = sample("binary", rows=500)
    found, side = aggregated(p)
    record = found.performance
    for k, figures in enumerate((record.train, record.validation, record.metrics)):
        rows = p.take(side == k)
        assert figures["roc_auc"].value == pytest.approx(sk.roc_auc_score(rows.label, rows.score))
    test = p.take(side == TEST)
    observed, predicted = calibration_curve(test.label, test.score, n_bins=10)
    assert [one.observed.value for one in record.reliability] == pytest.approx(observed)
    assert [one.predicted for one in record.reliability] == pytest.approx(predicted)


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_the_sweep_is_of_the_tuning_rows(tied, weighted):
    p = sample("binary", rows=300, tied=tied, weighted=weighted)
    weights = {"roles": {"w": "weight"}, "w": p.weight} if weighted else {}
    found, side = aggregated(p, sweep=(0.5, 2.0), **weights)
    rows = p.take(side == VALIDATION)
    expected = sk.confusion_matrix_at_thresholds(rows.label, rows.score, sample_weight=rows.weight)
    full = found.sweep.select("tn", "fp", "fn", "tp", "threshold").collect().reverse().to_numpy()
    assert full == pytest.approx(np.column_stack(expected))
    usual, beyond = found.performance.sweep
    assert usual.f1 == pytest.approx(found.performance.validation["f1"].value)
    assert (beyond.precision, beyond.recall, beyond.fp) == (0, 0, 0)


def test_slices_and_periods():
    p, city = sample("binary", rows=600), np.array(["Seoul", "Oslo", None] * 200)
    days = [datetime(2024, 1, 1) + timedelta(days=day) for day in range(600)]
    found, side = aggregated(p, (("*",),), roles={"day": "time"}, day=days, **{"*": city.tolist()})
    aucs = found.long.filter(metric="roc_auc", split="validation")
    names = ["all", "*=Oslo", "*=Seoul", "*=(missing)", "day=2024-01"]
    assert aucs["slice"].to_list()[:5] == names
    rows = p.take((side == VALIDATION) & (city == "Oslo"))
    expected = (sk.roc_auc_score(rows.label, rows.score), len(rows))
    assert aucs.select("value", "rows").row(1) == pytest.approx(expected)
    false_positives = found.long.filter(metric="fp", split="test", by="day")["value"]
    assert false_positives.sum() == found.performance.counts.fp


def test_a_slice_of_scores_that_are_not_probabilities_has_no_log_loss():
    p = sample("binary")
    p.score[4] = 7
    found, _ = aggregated(p, (("big",),), big=p.score > 1)
    assert found.long.filter(metric="log_loss")["value"].is_null().all()


def test_classes():
    p = sample("multiclass", rows=400)
    found, side = aggregated(p)
    test, record = p.take(side == TEST), found.performance
    matrix = [list(row.values()) for row in record.confusion.values()]
    assert matrix == sk.confusion_matrix(test.label, test.prediction).tolist()
    expected = sk.f1_score(test.label, test.prediction, average=None)
    assert [one.metrics["f1"].value for one in record.per_class.values()] == pytest.approx(expected)
    lines = found.long.filter(pl.col("slice").str.starts_with("class"), metric="f1", split="test")
    assert lines["value"].to_list() == pytest.approx(expected)
    assert found.sweep is None


def test_a_period_inside_one_block_of_time_has_an_interval():
    p, metrics = sample("binary", rows=600), MetricSet("binary")
    hours = [datetime(2024, 1, 1) + timedelta(hours=hour) for hour in range(600)]
    table = make_table({"label": p.label, "at": hours}, roles={"at": "time"})
    split = Split("none", np.full(600, TEST, dtype=np.int8), cluster=np.arange(600) // 120)
    scored = decide(Answers(rows=split.scored, score=p.score), table, split, 0.5, metrics)
    days = aggregate(scored, table, metrics, (), None).long.filter(by="at", metric="accuracy")
    assert days.height == 25
    assert (days["high"] - days["low"]).is_between(0.1, 0.6).fill_null(False).all()
