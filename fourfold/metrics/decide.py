"""Turns a model's answers into decisions, by a threshold chosen away from the rows it decides."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from fourfold.config.metrics import Cost, Threshold, ThresholdRule
from fourfold.data.hashing import hash_rows
from fourfold.data.sides import TEST, Split
from fourfold.data.table import Positions, Table
from fourfold.faults import DataError
from fourfold.metrics.estimate import join_notes
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.registry import MetricSet
from fourfold.metrics.sample import are_probabilities
from fourfold.metrics.scored import Answers, Scored
from fourfold.metrics.sweep import flags
from fourfold.metrics.thresholds import DEFAULT_THRESHOLD, aim, choose, missed_floor
from fourfold.stats.bootstrap import deal
from fourfold.stats.variance import Units

OWN_FOLDS = 5
_FIRST_LOOK = 1000


def decide(
    answers: Answers, table: Table, split: Split, threshold: Threshold | None, metrics: MetricSet
) -> Scored:
    rows = answers.rows
    fixed = threshold if isinstance(threshold, int | float) else DEFAULT_THRESHOLD
    predictions = replace(
        _beside_truth(answers, table, split, fixed, metrics.cost),
        fold=None if split.fold is None else _at(split.fold, rows),
    )
    is_test = _at(split.side, rows) == TEST if split.held_out else None
    scored = Scored(rows=rows, predictions=predictions, is_test=is_test)
    if table.task == "binary" and answers.prediction is None:
        if isinstance(threshold, ThresholdRule):
            costed = _with_costs(predictions, table, rows, threshold.cost)
            tuned = tune(
                replace(scored, predictions=costed),
                threshold,
                metrics,
                lambda: _prints(table, rows),
            )
            # The rule's costs chose the threshold; every model is reported by the run's.
            decided = replace(predictions, prediction=tuned.predictions.prediction)
            scored = replace(tuned, predictions=decided)
        else:
            scored = replace(scored, threshold=fixed, threshold_note=unfit(predictions, fixed))
    if answers.on_train is None:
        return scored
    chosen = fixed if scored.threshold is None else scored.threshold
    on_train = _beside_truth(answers.on_train, table, split, chosen, metrics.cost)
    return replace(scored, on_train=on_train)


def classes_by(score: Array, threshold: float) -> Array:
    """Binary: by the threshold. Multiclass: the likeliest class."""
    return flags(score, threshold).view(np.int8) if score.ndim == 1 else score.argmax(axis=1)


def unfit(predictions: Predictions, threshold: float) -> str | None:
    """Why a fixed threshold may not suit these scores."""
    score = predictions.score
    assert score is not None
    if all(np.isin(part, (0, 1)).all() for part in (score[:_FIRST_LOOK], score)):
        return "Every score is 0 or 1. If they are predicted labels, give them as predictions."
    if predictions.probabilities or threshold != DEFAULT_THRESHOLD:
        return None
    return f"The scores are not probabilities, so {threshold} may mean nothing. Set a threshold."


def tune(
    scored: Scored, rule: ThresholdRule, metrics: MetricSet, prints: Callable[[], Array]
) -> Scored:
    """`prints` gives a hash of each row, and is called only when folds have to be made."""
    predictions = scored.predictions
    assert predictions.score is not None
    choice = choose(scored.tuning, rule, metrics)
    decided, notes = classes_by(predictions.score, choice.threshold), [choice.note]
    if scored.is_test is not None:
        how = f"Chosen on the validation rows for {aim(rule)}."
    else:
        how = f"Chosen for {aim(rule)}; each fold is counted at the threshold of the other folds."
        fold = _own_folds(predictions, prints()) if predictions.fold is None else predictions.fold
        # Groups and folds play no part in a choice, so they need no copy.
        plain = replace(predictions, cluster=None, fold=None)
        for k in np.flatnonzero(np.bincount(fold)):
            inner = choose(plain.take(fold != k), rule, metrics)
            held = np.flatnonzero(fold == k)
            decided[held] = classes_by(predictions.score[held], inner.threshold)
            if inner.note and not choice.note:
                notes.append("For some folds, the other folds' rows could not meet the rule.")
    result = replace(scored, predictions=replace(predictions, prediction=decided))
    note = join_notes(how, *notes, missed_floor(result.judged, rule, metrics))
    return replace(
        result, threshold=choice.threshold, threshold_note=note, shortfall=choice.shortfall
    )


def _own_folds(predictions: Predictions, prints: Array) -> Array:
    clusters = None if predictions.cluster is None else Units.of(predictions.cluster)
    return deal(prints, predictions.label, clusters, OWN_FOLDS)


def _prints(table: Table, rows: Positions) -> Array:
    columns = table.having("id") or table.having("feature", "target", "score", "weight", "cost")
    return hash_rows(table, columns, rows=rows)


def _at(values: Array, rows: Positions) -> Array:
    """No copy is made when the rows are all rows in their order, as with supplied predictions."""
    whole = len(rows) == len(values) and bool((rows[1:] > rows[:-1]).all())
    return values if whole else values[rows]


def _beside_truth(
    answers: Answers, table: Table, split: Split, threshold: float, cost: Cost | None
) -> Predictions:
    rows, prediction = answers.rows, answers.prediction
    if prediction is None:
        assert answers.score is not None
        prediction = classes_by(answers.score, threshold)
    predictions = Predictions(
        task=table.task,
        classes=table.classes,
        label=_at(table.label, rows),
        prediction=prediction,
        score=answers.score,
        weight=None if table.weight is None else _at(table.weight, rows),
        cluster=None if split.cluster is None else _at(split.cluster, rows),
        features=answers.features,
        probabilities=are_probabilities(answers.score),
    )
    return _with_costs(predictions, table, rows, cost)


def _with_costs(
    predictions: Predictions, table: Table, rows: Positions, cost: Cost | None
) -> Predictions:
    if cost is None:
        return predictions
    positive = predictions.label == 1
    return replace(
        predictions,
        cost_fp=_costs(table, rows, cost.fp, ~positive),
        cost_fn=_costs(table, rows, cost.fn, positive),
    )


def _costs(table: Table, rows: Positions, cost: float | str, needed: Array) -> Array:
    """A cost may be missing on rows where that kind of error cannot happen."""
    if not isinstance(cost, str):
        return np.broadcast_to(np.float64(cost), len(rows))
    column = table.column(cost)
    costs = _at(table.series(column.key).cast(pl.Float64, strict=False).to_numpy(), rows)
    usable = np.isfinite(costs) & (costs >= 0)
    if len(bad := np.flatnonzero(needed & ~usable)):
        raise DataError(
            f'{table.where(int(rows[bad[0]]))}: the cost in column "{column.name}" is missing, '
            f"negative or not a number (on {len(bad):,} of the rows). Give costs of 0 or more."
        )
    return np.where(usable, costs, 0.0)
