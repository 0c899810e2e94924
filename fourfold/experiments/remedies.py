"""Changes that make a model fit its training rows less closely, or more."""

import math
from collections.abc import Iterator

from fourfold.config.models import Kind
from fourfold.experiments.evidence import Evidence
from fourfold.models.defaults import boosting_depth, forest_leaf_rows, largest_leaf_rows
from fourfold.records.experiments import Change

Remedy = tuple[str, str, Change]
"""A name, a statement and a change."""

_WITH_LEAVES = ("decision_tree", "random_forest")
_LEAF_STEP = 3
_TIMID_ECE = 0.1


def restraints(seen: Evidence) -> Iterator[Remedy]:
    kind = seen.spec.kind
    if kind in _WITH_LEAVES:
        size = math.ceil(max(_LEAF_STEP * _leaf(seen), _usual_leaf(seen)))
        yield "larger-leaves", "Larger leaves overfit less.", {"params.min_samples_leaf": size}
    if kind == "xgboost":
        if (depth := _depth(seen)) > 2:
            change = {"params.max_depth": max(2, depth - 2)}
            yield "shallower-trees", "Shallower trees overfit less.", change
        change = {"params.min_child_weight": round(10 * _parameter(seen, "min_child_weight", 1))}
        yield "heavier-leaves", "Leaves that need more rows overfit less.", change
    if kind == "linear":
        yield _penalty(seen, weaker=_is_timid(seen))
    yield from _other_kinds(seen, "xgboost", "random_forest", "linear")


def freedoms(seen: Evidence) -> Iterator[Remedy]:
    if seen.spec.kind == "linear" and _is_timid(seen):
        yield _penalty(seen, weaker=True)
    yield from _other_kinds(seen, "xgboost", "random_forest")
    if seen.spec.kind == "xgboost":
        change = {"params.max_depth": _depth(seen) + 2}
        yield "deeper-trees", "Deeper trees catch more interactions.", change
    if seen.spec.kind in _WITH_LEAVES and _leaf(seen) > 1:
        change = {"params.min_samples_leaf": max(int(_leaf(seen) / _LEAF_STEP), 1)}
        yield "smaller-leaves", "Smaller leaves catch finer patterns.", change


def _is_timid(seen: Evidence) -> bool:
    """A linear model that is miscalibrated on its own training rows is held back by its penalty."""
    ece = seen.train.get("ece")
    is_plain = not (seen.spec.class_weight or seen.spec.calibration)
    return is_plain and ece is not None and (ece.value or 0.0) > _TIMID_ECE


def _penalty(seen: Evidence, weaker: bool) -> Remedy:
    name, loosening = ("C", 10.0) if seen.classes else ("alpha", 0.1)
    value = _parameter(seen, name, 1) * (loosening if weaker else 1 / loosening)
    change = {f"params.{name}": float(f"{value:.3g}")}
    if weaker:
        return "weaker-penalty", "The model is too unsure, and a weaker penalty frees it.", change
    return "stronger-penalty", "A stronger penalty overfits less.", change


_KINDS: dict[Kind, str] = {
    "xgboost": "Boosted trees, stopped early, do better.",
    "random_forest": "The mean of many trees does better.",
    "linear": "A linear model, which has less freedom, does better.",
}


def _other_kinds(seen: Evidence, *kinds: Kind) -> Iterator[Remedy]:
    for kind in kinds:
        if kind != seen.spec.kind:
            yield f"try-{kind.replace('_', '-')}", _KINDS[kind], {"kind": kind}


def _parameter(seen: Evidence, name: str, usual: float) -> float:
    given = seen.spec.params.get(name)
    return given if isinstance(given, int | float) and given > 0 else usual


def _leaf(seen: Evidence) -> float:
    """In rows. scikit-learn takes a number below 1 for a share of them."""
    size = _parameter(seen, "min_samples_leaf", _usual_leaf(seen))
    return size * seen.train_rows if size < 1 else size


def _usual_leaf(seen: Evidence) -> float:
    """A forest's default, or about what a decision tree chooses."""
    if seen.spec.kind == "random_forest":
        return forest_leaf_rows(seen.train_rows, seen.class_rows, all(_is_text(seen)))
    outputs = seen.classes - 1 if seen.classes else 4
    return max(1.0, largest_leaf_rows(seen.train_rows) / 2 / outputs)


def _depth(seen: Evidence) -> int:
    usual = boosting_depth(seen.train_rows, any(_is_text(seen)), all(_is_text(seen)))
    return int(_parameter(seen, "max_depth", usual))


def _is_text(seen: Evidence) -> list[bool]:
    return [name in seen.texts for name in (*seen.features, *seen.spec.derive)]
