"""Which metric should decide, given the labels and the mistake that costs more."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold.checks.labels import class_shares, is_balanced, tiny_actuals
from fourfold.config.root import Config
from fourfold.data.table import Table

LEAST_RECALL = 0.5
ODDS_GAIN = 2
"""Under the floor on precision, a flagged row has this many times the usual odds."""
WIDE_RANGE = 100
"""Targets differ in scale when the large ones are this many times the small ones."""

_WATCH_F1 = [{"metric": "f1", "no_worse_than": "reference"}]


@dataclass(frozen=True)
class Pick:
    settings: dict[str, Any]
    reasons: dict[str, str]
    """By the key of the setting."""


def pick_metric(table: Table, config: Config, costly: str | None) -> Pick:
    if not table.classes:
        return _for_numbers(table, costly)
    if costly in ("misses", "false-alarms"):
        return _one_sided(table, config, costly)
    specs = config.models.values()
    if table.task == "binary" and all(spec.score and not spec.prediction for spec in specs):
        return _plain("roc_auc", "it judges supplied scores at every threshold and any balance")
    if is_balanced(table):
        return _plain("accuracy", "the classes are balanced and both mistakes count alike")
    share = class_shares(table).max()
    return _plain("f1", f"the classes are imbalanced (the largest is {share:.0%} of the rows)")


def _plain(metric: str, reason: str) -> Pick:
    return Pick({"metric": metric}, {"metric": f"{metric}, since {reason}."})


def _one_sided(table: Table, config: Config, costly: str) -> Pick:
    """Flagging every row is perfect recall, and one sure row perfect precision: hence a floor."""
    if costly == "misses":
        pick = _plain("recall", "misses cost more")
        share = class_shares(table)[-1]
        precision = ODDS_GAIN * share / (ODDS_GAIN * share + 1 - share)
        other, floor = "precision", float(f"{precision:.3g}") or LEAST_RECALL
    else:
        pick = _plain("precision", "false alarms cost more")
        other, floor = "recall", LEAST_RECALL
    settings, reasons = dict(pick.settings), dict(pick.reasons)
    if table.task == "binary" and not any(spec.prediction for spec in config.models.values()):
        settings["threshold"] = {f"{other}_at_least": floor}
        reasons["threshold"] = (
            f"The best {settings['metric']} with {other} at least {floor:g}. "
            "Set this floor to what you can accept."
        )
    settings["gates"] = _WATCH_F1
    reasons["gates"] = f"Watches f1, so that a collapse of {other} fails the run."
    return Pick(settings, reasons)


def _for_numbers(table: Table, costly: str | None) -> Pick:
    if costly == "typical":
        return _plain("mae", "the typical miss matters, and every unit of it costs the same")
    if costly == "large":
        return _plain("rmse", "large misses are intolerable")
    zeros, tiny = tiny_actuals(table)
    if costly == "relative" and zeros:
        return _plain("wape", "misses count as shares, and zeros in the target rule out mape")
    if costly == "relative":
        return _plain("mape", "misses count as shares, and no target is zero")
    small, large = np.quantile(table.label, [0.05, 0.95])
    if table.label.min() > 0 and not tiny and large >= WIDE_RANGE * small:
        return _plain("mape", "the targets differ in scale and none is zero")
    return _plain("rmse", "it counts large misses most; mae would give the typical miss")
