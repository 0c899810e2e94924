from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, matthews_corrcoef, precision_recall_curve

from fourfold.config.metrics import Cost, ThresholdRule
from fourfold.data.sides import TEST, VALIDATION, Split
from fourfold.faults import ConfigError, DataError
from fourfold.metrics.decide import decide
from fourfold.metrics.estimate import value
from fourfold.metrics.registry import METRICS, MetricSet
from fourfold.metrics.scored import Answers
from fourfold.metrics.thresholds import choose
from tests.metrics.samples import binary, sample
from tests.tables import make_table

BINARY = MetricSet("binary")
BEST_F1 = ThresholdRule(maximize="f1")


def decided(label, score, threshold, split=None, metrics=BINARY, prediction=None, **columns):
    table = make_table({"label": label, "score": score, **columns}, roles={"score": "score"})
    split = split or Split("none", np.full(table.rows, TEST, dtype=np.int8))
    answers = Answers(rows=np.arange(table.rows), score=np.asarray(score), prediction=prediction)
    return decide(answers, table, split, threshold, metrics)


def halves(rows):
    return Split("holdout", np.repeat(np.int8([VALIDATION, TEST]), rows // 2))


def test_float32_is_positive_at_its_own_threshold():
    scored = decided([0, 1], np.float32([0.69, 0.7]), 0.7)
    assert scored.predictions.prediction.tolist() == [0, 1]


def test_a_supplied_prediction_decides():
    scored = decided([0, 1], [0.1, 0.9], BEST_F1, prediction=np.array([1, 0]))
    assert scored.predictions.prediction.tolist() == [1, 0]
    assert scored.threshold is None


@pytest.mark.parametrize(("name", "oracle"), [("f1", f1_score), ("mcc", matthews_corrcoef)])
def test_no_threshold_beats_the_chosen_one(name, oracle):
    p = sample("binary", weighted=True, tied=True)
    chosen = choose(p, ThresholdRule(maximize=name), BINARY).threshold
    best = max(oracle(p.label, p.score >= t, sample_weight=p.weight) for t in set(p.score))
    assert oracle(p.label, p.score >= chosen, sample_weight=p.weight) == pytest.approx(best)


@given(st.integers(0, 1000), st.sampled_from([np.float32, np.float64]))
def test_least_cost(seed, dtype):
    p = sample("binary", rows=30, seed=seed, weighted=True)
    p = replace(p, score=(p.score * 1e-4 - 3).astype(dtype))

    def cost(threshold):
        return value(replace(p, prediction=(p.score >= threshold) * 1), METRICS["cost"])

    chosen = choose(p, ThresholdRule(cost=Cost(fp="a", fn="b")), BINARY).threshold
    assert cost(chosen) == pytest.approx(min(map(cost, [*p.score, np.inf])))


def test_floors():
    p = sample("binary")
    precision, recall, _ = precision_recall_curve(p.label, p.score)
    for rule, name, best in [
        (ThresholdRule(recall_at_least=0.9), "precision", precision[recall >= 0.9].max()),
        (ThresholdRule(precision_at_least=0.9), "recall", recall[precision >= 0.9].max()),
    ]:
        flagged = (p.score >= choose(p, rule, BINARY).threshold) * 1
        assert value(replace(p, prediction=flagged), METRICS[name]) == pytest.approx(best)


def test_unmet_floors_are_said():
    rule = ThresholdRule(precision_at_least=0.9)
    never = decided([0, 1, 0, 1], [0.9, 0.1] * 2, rule, halves(4))
    assert "No threshold reaches precision 0.9" in never.threshold_note
    later = decided([1, 0, 1, 0], [0.9, 0.1, 0.9, 0.8], rule, halves(4))
    assert "precision is 0.5, under the floor of 0.9" in later.threshold_note


def test_only_validation_rows_choose():
    scored = decided([0, 1, 0, 1], [0.1, 0.3, 0.7, 0.9], BEST_F1, halves(4))
    assert scored.threshold == 0.2
    assert scored.judged.prediction.tolist() == [1, 1]


def test_cross_fitting_finds_no_skill_in_noise():
    random, rule, found = np.random.default_rng(0), ThresholdRule(maximize="mcc"), []
    for _ in range(30):
        label, score = random.integers(2, size=100), random.random(100)
        scored = decided(label, score, rule)
        fitted = binary(label, score >= scored.threshold)
        found.append([value(p, METRICS["mcc"]) for p in (scored.predictions, fitted)])
    honest, flattering = np.mean(found, axis=0)
    assert abs(honest) < 0.06 < 0.12 < flattering


def test_cross_fitting_ignores_row_order():
    p, order = sample("binary", tied=True), np.random.default_rng(0).permutation(120)
    plain = decided(p.label, p.score, BEST_F1, x=p.cost_fp)
    moved = decided(p.label[order], p.score[order], BEST_F1, x=p.cost_fp[order])
    assert (plain.predictions.prediction[order] == moved.predictions.prediction).all()
    assert plain.predictions.fold is None


def test_each_fold_takes_the_threshold_of_the_others():
    split = Split("cv", np.full(4, TEST, dtype=np.int8), fold=np.int8([0, 0, 1, 1]))
    scored = decided([0, 1, 0, 1], [0.1, 0.3, 0.7, 0.9], BEST_F1, split)
    assert scored.predictions.prediction.tolist() == [0, 0, 1, 1]


def test_a_rule_has_its_own_costs_and_the_run_reports_by_others():
    rule, run = (
        ThresholdRule(cost=Cost(fp=1, fn="loss")),
        MetricSet("binary", cost=Cost(fp=7, fn=1)),
    )
    label, score = [1, 0, 0, 1] * 2, [0.1, 0.4, 0.6, 0.9] * 2
    scored = decided(label, score, rule, halves(8), run, loss=[9.0, None, None, 1.0] * 2)
    assert scored.judged.prediction.all()
    assert value(scored.judged, METRICS["cost"]) == 3.5


def test_a_missing_cost_is_refused():
    rule = ThresholdRule(cost=Cost(fp=1, fn="loss"))
    with pytest.raises(DataError, match=r'line 3.*"loss"'):
        decided([0, 1], [0.1, 0.9], rule, loss=[1.0, None])


def test_a_metric_of_scores_cannot_choose_a_threshold():
    with pytest.raises(ConfigError, match="same at every threshold"):
        decided([0, 1], [0.1, 0.9], ThresholdRule(maximize="roc_auc"))
