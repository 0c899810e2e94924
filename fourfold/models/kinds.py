"""The kinds of model that learn from features. A new kind is one entry here."""

from collections.abc import Callable
from dataclasses import dataclass

from fourfold.config.models import Kind, ModelSpec
from fourfold.models import boosting, estimators, growing, linear
from fourfold.models.layout import ADDITIVE, TREES, Layout
from fourfold.models.lesson import Learner, Lesson, Output


@dataclass(frozen=True)
class Family:
    fit: Callable[[ModelSpec, Lesson], Learner]
    check: Callable[[str, ModelSpec, int], None]
    """Given the config key and the number of classes, refuses wrong parameters."""
    layout: Callable[[ModelSpec], Layout] = lambda _: TREES
    is_seeded: Callable[[ModelSpec], bool] = lambda _: True
    output: Callable[[ModelSpec], Output] = lambda _: "probability"
    takes_weights: Callable[[ModelSpec], bool] = lambda _: True


FAMILIES: dict[Kind, Family] = {
    "linear": Family(
        linear.fit_linear, linear.check_linear, lambda _: ADDITIVE, linear.is_linear_seeded
    ),
    "decision_tree": Family(growing.fit_tree, growing.check_trees),
    "random_forest": Family(growing.fit_forest, growing.check_trees),
    "xgboost": Family(boosting.fit_boosting, boosting.check_boosting),
    "sklearn": Family(
        estimators.fit_sklearn,
        estimators.check_sklearn,
        estimators.sklearn_layout,
        estimators.is_sklearn_seeded,
        estimators.sklearn_output,
        estimators.takes_weights,
    ),
}
