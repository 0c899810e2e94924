"""What a careful colleague would say of the results. A finding warns; it never stops a run."""

from collections.abc import Iterator

import numpy as np

from fourfold.checks.codes import listed, passed, skipped, warned
from fourfold.checks.labels import majority_share, tiny_actuals
from fourfold.config.metrics import ThresholdRule
from fourfold.config.models import ModelSpec
from fourfold.config.root import Config
from fourfold.data.table import Table
from fourfold.metrics.registry import MetricSet
from fourfold.metrics.thresholds import DEFAULT_THRESHOLD, floor_of
from fourfold.records.checks import Check
from fourfold.records.digits import digits
from fourfold.records.performance import SIGNIFICANCE, Performance, Ranking
from fourfold.stats.multiplicity import holm

Performances = dict[str, Performance]

CHANCE = {"roc_auc": 0.5, "r2": 0.0}
"""Metrics that need no threshold, and what a model that knows nothing gets."""
KEPT_LEAD, KEPT_LEAD_OF_FOREST = 0.6, 0.3
"""The least share of its lead on training rows that a sound model keeps on other rows."""
LEAST_GAP = 0.05
ALMOST_NONE = 0.1

_FORESTS = ("Forest", "ExtraTrees", "Bagging")
_ONE_SIDED = ("recall", "precision", "specificity")
"""A dummy that always gives one answer can be perfect at these."""
_OUT_OF_REACH = "No threshold reaches"


def findings(
    table: Table, config: Config, performances: Performances, ranking: Ranking
) -> tuple[Check, ...]:
    models = {n: found for n, found in performances.items() if config.models[n].kind != "dummy"}
    return (
        _imbalanced_accuracy(table, config),
        _unstable_mape(table, config),
        _negative_r2(models),
        _overfit(config, models),
        _no_signal(config, models, ranking),
        _default_threshold(config, models),
        _unmet_floor(config, models),
    )


def _imbalanced_accuracy(table: Table, config: Config) -> Check:
    code = "imbalanced-accuracy"
    if config.metric != "accuracy":
        return skipped(code, "Accuracy is not the deciding metric.")
    if (majority := majority_share(table)) is None:
        return passed(code, "No class is so common that accuracy misleads.")
    label, share = majority
    return warned(
        code,
        f'Accuracy decides, but always answering "{label}" already scores {share:.1%}.\n'
        "Set metric to f1, balanced_accuracy or roc_auc.",
        [table.having("target")[0].name],
    )


def _unstable_mape(table: Table, config: Config) -> Check:
    code = "unstable-mape"
    if table.classes:
        return skipped(code, "MAPE is for regression.")
    zeros, tiny = tiny_actuals(table)
    if not zeros and not tiny:
        return passed(code, "No actual value is zero or tiny.")
    fault = (
        f"The target is 0 on {zeros:,} of {table.rows:,} rows, where MAPE is undefined"
        if zeros
        else f"The target is almost 0 on {tiny:,} of {table.rows:,} rows, which can dominate MAPE"
    )
    advice = "Set metric to" if config.metric == "mape" else "For a relative error, read"
    return warned(code, f"{fault}.\n{advice} wape instead.", [table.having("target")[0].name])


def _negative_r2(models: Performances) -> Check:
    code = "negative-r2"
    values = {n: p.metrics["r2"] for n, p in models.items() if "r2" in p.metrics}
    if all(r2.value is None for r2 in values.values()):
        return skipped(code, "No model has an R².")
    negative = [f"{n} ({digits(r2.value)})" for n, r2 in values.items() if (r2.value or 0) < 0]
    if not negative:
        return passed(code, "No model has a negative R².")
    return warned(
        code,
        f"R² is negative for {listed(negative)}: the mean of these rows would have been closer.\n"
        "Look for outliers, a shift between train and test rows, or predictions in other units.",
    )


def _overfit(config: Config, models: Performances) -> Check:
    code, compared, found = "overfit", False, []
    for name, performance in models.items():
        for metric in CHANCE.keys() & performance.train.keys() & performance.validation.keys():
            train, held = performance.train[metric].value, performance.validation[metric]
            if train is None or held.value is None:
                continue
            compared, chance = True, CHANCE[metric]
            kept = KEPT_LEAD_OF_FOREST if _is_forest(config.models[name]) else KEPT_LEAD
            real = train > max(held.value + LEAST_GAP, held.high or held.value, chance + LEAST_GAP)
            if real and held.value - chance < kept * (train - chance):
                found.append(f"{name} ({metric} {train:.2f} against {held.value:.2f})")
    if not compared:
        return skipped(code, "No model has scores for its training rows.")
    if not found:
        return passed(code, "Every model keeps enough of its training score on new rows.")
    return warned(
        code,
        f"Far better on training rows than on validation rows: {listed(found)}.\n"
        "The reported metrics still hold. A simpler model or more rows may raise them.",
    )


def _is_forest(spec: ModelSpec) -> bool:
    """A forest fits its training rows closely by design, and is none the worse for it."""
    return spec.kind == "random_forest" or any(w in (spec.estimator or "") for w in _FORESTS)


def _no_signal(config: Config, models: Performances, ranking: Ranking) -> Check:
    code = "no-signal"
    if ranking.against_dummy and config.metric not in _ONE_SIDED:
        rival, beaten = f"the dummy on {config.metric}", list(_beat_dummy(config, models, ranking))
    else:
        rival, beaten = "chance", list(_beat_chance(models))
    if not beaten:
        return skipped(code, "There is no dummy or ranking to compare with.")
    if any(beaten):
        return passed(code, f"At least one model beats {rival}.")
    return warned(
        code,
        f"No model clearly beats {rival}, so the choice of the best means little.\n"
        "The inputs may say nothing of the target, or the rows may be too few to show it.",
    )


def _beat_dummy(config: Config, models: Performances, ranking: Ranking) -> Iterator[bool]:
    sign = 1 if MetricSet.of(config).get(config.metric).higher_is_better else -1
    tested = [
        (found.difference.value, found.p_value)
        for name, found in ranking.against_dummy.items()
        if name in models and found.difference.value is not None and found.p_value is not None
    ]
    # Of several useless models, one would often beat the dummy by luck.
    adjusted = np.asarray(holm([p_value for _, p_value in tested])) if tested else ()
    for (difference, _), p_value in zip(tested, adjusted, strict=True):
        yield bool(sign * difference > 0 and p_value < SIGNIFICANCE)


def _beat_chance(models: Performances) -> Iterator[bool]:
    for performance in models.values():
        for metric, chance in (CHANCE | {"mcc": 0.0}).items():
            if (found := performance.metrics.get(metric)) and found.low is not None:
                yield found.low > chance
                break


def _default_threshold(config: Config, models: Performances) -> Check:
    code, found = "default-threshold", []
    counts = {
        name: performance.counts
        for name, performance in models.items()
        if performance.counts and config.models[name].threshold == DEFAULT_THRESHOLD
    }
    if not counts:
        return skipped(code, f"No model decides at the threshold {DEFAULT_THRESHOLD}.")
    one = next(iter(counts.values()))
    positives, negatives = one.tp + one.fn, one.fp + one.tn
    for name, cells in counts.items():
        flagged, spared = cells.tp + cells.fp, cells.fn + cells.tn
        if flagged < ALMOST_NONE * positives or spared < ALMOST_NONE * negatives:
            found.append(f"{name} flags {flagged / (flagged + spared):.1%}")
    if not found:
        return passed(code, f"At {DEFAULT_THRESHOLD}, every model gives both answers.")
    share = positives / (positives + negatives)
    return warned(
        code,
        f"At the threshold {DEFAULT_THRESHOLD}, {listed(found)} of the rows, though {share:.1%} "
        "are positive, so precision and recall say little.\n"
        "Choose a threshold, for example with threshold: {maximize: f1}.",
    )


def _unmet_floor(config: Config, models: Performances) -> Check:
    code, floors, found = "unmet-floor", False, []
    for name, performance in models.items():
        rule = config.models[name].threshold
        if not isinstance(rule, ThresholdRule) or not (floor := floor_of(rule)):
            continue
        floors, (metric, least) = True, floor
        reached = performance.metrics[metric]
        if _OUT_OF_REACH in (performance.threshold_note or ""):
            found.append(f"{name} reaches {metric} {least:g} at no threshold")
        # A threshold set right on the floor lands a little under it on half of all new samples.
        elif reached.high is not None and reached.high < least:
            found.append(f"{name} has {metric} {digits(reached)} on new rows, under {least:g}")
    if not floors:
        return skipped(code, "No threshold has a floor.")
    if not found:
        return passed(code, "Every floor is met, or missed by less than the sampling error.")
    return warned(
        code, f"The floor is not met: {listed(found)}.\nLower the floor, or improve the model."
    )
