"""Users' parameters for a scikit-learn estimator."""

import inspect
import math
import re
from typing import Any

from fourfold.faults import ConfigError, suggestion
from fourfold.models.lesson import Lesson, Params

_RUNS_DECIDE = {"n_jobs": None, "verbose": 0}
"""Accepted and overruled: the run shares out the cores and owns the terminal."""
_BY_COLUMN = ("categorical_features", "monotonic_cst", "interaction_cst")
"""These refer to encoded columns, which users never see."""
_PENALTIES: dict[str | None, Params] = {
    "l1": {"l1_ratio": 1},
    "l2": {"l1_ratio": 0},
    "elasticnet": {},
    None: {"C": math.inf},
}


def plainly(error: Exception) -> str:
    """A library's message on one line, without XGBoost's clock time, source line and stack."""
    return re.sub(r"^\[[\d:]+\] \S+ ", "", str(error).strip()).partition("\n")[0]


def check_names(key: str, params: Params, owner: str, known: list[str]) -> None:
    for name in params:
        if name not in known:
            hint = suggestion(name, known)
            raise ConfigError(f'{key}.params: {owner} has no parameter "{name}". {hint}')
    seed = params.get("random_state")
    if seed is not None and not (isinstance(seed, int) and seed >= 0):
        raise ConfigError(f"{key}.params.random_state must be a whole number, not {seed!r}.")


def _respelt(estimator: Any, params: Params) -> dict[str, Any]:
    """Logistic regression's penalty in the words of the installed release, given in any.

    `l1_ratio` has replaced `penalty`, and release 1.10 replaces `C` by `alpha`, its inverse.
    """
    found = dict(params)
    if estimator.__name__ != "LogisticRegression" or {"C", "alpha"} <= found.keys():
        return found
    if found.get("penalty", "") in tuple(_PENALTIES):
        found |= _PENALTIES[found.pop("penalty")]
    has_alpha = "alpha" in inspect.signature(estimator).parameters
    old, new = ("C", "alpha") if has_alpha else ("alpha", "C")
    if isinstance(value := found.get(old), int | float) and (
        value > 0 or (old, value) == ("alpha", 0)
    ):
        found[new] = 1 / value if found.pop(old) else math.inf
    return found


def check_estimator(key: str, estimator: Any, params: Params) -> Any:
    """An instance of the class with these parameters, if it accepts them."""
    params = _respelt(estimator, params)
    check_names(key, params, estimator.__name__, list(inspect.signature(estimator).parameters))
    if fixed := [name for name in params if name in _BY_COLUMN]:
        raise ConfigError(f"{key}.params.{fixed[0]} cannot be set here. Remove it.")
    try:
        instance = estimator(**params)
        if hasattr(instance, "_parameter_constraints"):
            instance._validate_params()
    except (TypeError, ValueError) as error:
        raise ConfigError(f"{key}.params: {error}") from None
    if isinstance(params.get("class_weight"), dict):
        raise ConfigError(f"{key}.params.class_weight: move it to {key}.class_weight.")
    return instance


def build(estimator: Any, params: Params, lesson: Lesson) -> Any:
    known = inspect.signature(estimator).parameters
    ours = {name: value for name, value in _RUNS_DECIDE.items() if name in params}
    if "random_state" in known:
        ours["random_state"] = lesson.random_state(params)
    return estimator(**_respelt(estimator, params) | ours)
