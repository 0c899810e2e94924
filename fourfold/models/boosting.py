"""XGBoost, stopped early on a part of the training rows."""

import json
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any

import numpy as np
from scipy import sparse

from fourfold.config.models import ModelSpec
from fourfold.faults import ConfigError
from fourfold.metrics.predictions import Array
from fourfold.models.defaults import MANY_ROWS, boosting_depth
from fourfold.models.lesson import Lesson, Matrix, Params, Truth
from fourfold.models.libraries import library
from fourfold.models.parameters import check_names, plainly

_ALIASES = {
    "eta": "learning_rate",
    "lambda": "reg_lambda",
    "alpha": "reg_alpha",
    "min_split_loss": "gamma",
    "seed": "random_state",
    "nthread": "n_jobs",
    "num_boost_round": "n_estimators",
}
_COUNTS = ("n_estimators", "early_stopping_rounds")
_NOT_PASSED = (*_COUNTS, "random_state", "n_jobs", "verbosity", "enable_categorical")
_OUTSIDE_CONFIG = ("eval_metric", "huber_slope", "quantile_alpha", "tweedie_variance_power")
"""Parameters that a booster's own config lists only once they are in use."""
_NOT_OFFERED = (
    "booster", "device", "num_class", "num_feature", "num_target", "process_type", "multi_strategy",
    "monotone_constraints", "interaction_constraints", "validate_parameters",
)  # fmt: skip
"""We fix these, or they refer to encoded columns, which users never see."""
_MOST_ROUNDS = 1_000
_MOST_TREES = 4_000
"""Of a model with more than two classes, in which each round grows a tree per class."""
_MANY_CLASSES = 20
_TERMS_PER_TREE = 120
_CELLS_PER_THREAD = 200_000
"""With less to do, threads spend their time waiting for each other."""
_FEWEST_ROUNDS = 20
_PATIENCE, _PATIENCE_WITH_MANY_ROWS, _PATIENCE_WITH_MANY_CLASSES = 20, 10, 5
"""Rounds without a gain before stopping. The more a round sums over, the less it is chance."""
_UNWATCHED_ROUNDS = 100
_LEAST_WATCHED = 10
_COLUMN_TO_TERM = 50
"""A tree samples its features; an ordinary column is this many times as likely as a term."""


@dataclass(frozen=True)
class Boosted:
    model: bytes
    """In XGBoost's own format, Universal Binary JSON."""
    classes: int

    @cached_property
    def _booster(self) -> tuple[Any, Lock]:
        return _loaded(self.model)

    def outputs(self, x: Matrix, threads: int) -> Array:
        booster, lock = self._booster
        x = sparse.csr_matrix(x) if sparse.issparse(x) else x
        with lock:
            booster.set_param("nthread", threads)
            found = booster.inplace_predict(x).astype(np.float64).reshape(x.shape[0], -1)
        if self.classes == 2:
            return np.column_stack([1 - found, found])
        if self.classes:
            return found / found.sum(axis=1, keepdims=True)
        return found

    def pushes(self, x: Matrix, toward: Array) -> Array:
        pushes = np.zeros(x.shape)
        for output in np.unique(toward):
            rows = np.flatnonzero(toward == output)
            booster, lock = self._of_class(output) if self.classes > 2 else self._booster
            matrix = library("xgboost").DMatrix(x[rows], nthread=1)
            with lock:
                booster.set_param("nthread", 1)
                found = booster.predict(matrix, pred_contribs=True, approx_contribs=True)
            pushes[rows] = found[:, :-1]
        return pushes

    @cached_property
    def _document(self) -> Any:
        booster, lock = self._booster
        with lock:
            return json.loads(booster.save_raw("json"))

    def _of_class(self, index: int) -> tuple[Any, Lock]:
        """One class's trees as a model of their own, so that the other classes cost nothing."""
        learner = self._document["learner"]
        whole = learner["gradient_booster"]["model"]
        own = [t for t, k in zip(whole["trees"], whole["tree_info"], strict=True) if k == index]
        model = whole | {
            "trees": [tree | {"id": place} for place, tree in enumerate(own)],
            "tree_info": [0] * len(own),
            "iteration_indptr": list(range(len(own) + 1)),
            "gbtree_model_param": {"num_parallel_tree": "1", "num_trees": str(len(own))},
        }
        sizes = learner["learner_model_param"] | {"num_class": "0", "base_score": "[0]"}
        part = learner | {
            "gradient_booster": {"name": "gbtree", "model": model},
            "learner_model_param": sizes,
            "objective": {"name": "reg:squarederror", "reg_loss_param": {"scale_pos_weight": "1"}},
        }
        return _loaded(json.dumps(self._document | {"learner": part}).encode())


def _loaded(model: bytes) -> tuple[Any, Lock]:
    """A booster, and the lock to hold while setting its threads and using it."""
    return library("xgboost").Booster({"nthread": 1}, model_file=bytearray(model)), Lock()


def _objective(classes: int) -> dict[str, Any]:
    if classes > 2:
        return {"objective": "multi:softprob", "num_class": classes}
    return {"objective": "binary:logistic" if classes else "reg:squarederror"}


def _given(spec: ModelSpec) -> dict[str, Any]:
    return {_ALIASES.get(k, k): value for k, value in spec.params.items() if value is not None}


def _passed(params: Params) -> dict[str, Any]:
    passed = {name: value for name, value in params.items() if name not in _NOT_PASSED}
    # The names are checked by now, and XGBoost would only warn of them on the terminal.
    return passed | {"validate_parameters": False}


def _names(config: Any) -> set[str]:
    """The parameters in a booster's config."""
    if isinstance(config, list):
        return set().union(*map(_names, config))
    if not isinstance(config, dict):
        return set()
    groups = (group for name, group in config.items() if name.endswith("_param"))
    return set().union(*groups, *map(_names, config.values()))


def check_boosting(key: str, spec: ModelSpec, classes: int) -> None:
    """Tries the parameters on a few made-up rows, since only training checks their values."""
    xgboost, given = library("xgboost"), _given(spec)
    label = np.arange(max(classes, 2)) if classes else np.array([0.25, 0.75])
    rows = xgboost.DMatrix(label[:, None], label=label, nthread=1)
    ours = _objective(classes) | {"nthread": 1}
    known = _names(json.loads(xgboost.train(ours, rows, 1).save_config()))
    known |= {*_ALIASES, *_NOT_PASSED, *_OUTSIDE_CONFIG, "scale_pos_weight"}
    if fixed := [name for name in spec.params if name in _NOT_OFFERED]:
        raise ConfigError(f"{key}.params.{fixed[0]} cannot be set here. Remove it.")
    check_names(key, dict.fromkeys(spec.params) | given, "XGBoost", sorted(known))
    for alias, name in _ALIASES.items():
        if alias in spec.params and name in spec.params:
            raise ConfigError(f"{key}.params: {alias} and {name} are the same parameter. Keep one.")
    for name in _COUNTS:
        if name in given and not (type(given[name]) is int and given[name] > 0):
            raise ConfigError(f"{key}.params.{name} must be a whole number above 0.")
    objective = str(given.get("objective", ours["objective"]))
    if objective != ours["objective"] and (classes or not objective.startswith(("reg:", "count:"))):
        raise ConfigError(f"{key}.params.objective: {objective} does not suit this task.")
    if isinstance(given.get("quantile_alpha"), list):
        raise ConfigError(f"{key}.params.quantile_alpha: a model predicts one quantile.")
    if "scale_pos_weight" in given and classes != 2:
        raise ConfigError(f"{key}.params.scale_pos_weight is only for two classes.")
    try:
        xgboost.train(ours | _passed(given), rows, 1, evals=[(rows, "rows")], verbose_eval=False)
    except (TypeError, ValueError) as error:
        raise ConfigError(f"{key}.params: {plainly(error)}") from None


def _defaults(lesson: Lesson) -> dict[str, Any]:
    rows, width = lesson.x.shape
    has_text, only_text = bool(lesson.is_term.any()), bool(lesson.is_term.all())
    defaults = _objective(lesson.truth.classes) | {
        "learning_rate": 0.08 if rows < MANY_ROWS else 0.22,
        "max_depth": boosting_depth(rows, has_text, only_text),
        "subsample": 0.8 if rows < MANY_ROWS else 1.0,
        "colsample_bylevel": 1.0 if width < 5 else 0.65,
    }
    if has_text:
        defaults |= {
            "learning_rate": 0.3 if only_text else 0.15,
            "colsample_bytree": min(1.0, (_TERMS_PER_TREE + (~lesson.is_term).sum()) / width),
            "colsample_bylevel": 1.0,
        }
    if lesson.truth.classes > _MANY_CLASSES:
        defaults |= {"learning_rate": 0.3, "min_child_weight": 0.1}
    return defaults


def _patience(truth: Truth) -> int:
    if truth.classes > _MANY_CLASSES:
        return _PATIENCE_WITH_MANY_CLASSES
    return _PATIENCE if len(truth) < MANY_ROWS else _PATIENCE_WITH_MANY_ROWS


def fit_boosting(spec: ModelSpec, lesson: Lesson) -> Boosted:
    xgboost, given, truth = library("xgboost"), _given(spec), lesson.truth
    seed, has_text = lesson.random_state(given), lesson.is_term.any()
    threads = min(lesson.threads, 1 + lesson.x.size // _CELLS_PER_THREAD)
    params = _defaults(lesson) | _passed(given) | {"seed": seed, "nthread": threads}

    def matrix(rows: Array | slice) -> Any:
        return xgboost.DMatrix(
            lesson.x[rows],
            label=truth.label[rows],
            weight=None if lesson.weight is None else lesson.weight[rows],
            feature_weights=np.where(lesson.is_term, 1, _COLUMN_TO_TERM) if has_text else None,
            nthread=threads,
        )

    most = min(_MOST_ROUNDS, max(_FEWEST_ROUNDS, _MOST_TREES // max(truth.classes, 1)))
    booster, rounds = None, given.get("n_estimators", min(most, _UNWATCHED_ROUNDS))
    # With many rows a tenth is enough to watch, and a refit with it would add little.
    is_large = len(truth) >= MANY_ROWS or truth.classes > _MANY_CLASSES
    watched = truth.places(seed) > (0.9 if is_large else 0.8)
    wants_stopping = "n_estimators" not in given or "early_stopping_rounds" in given
    if wants_stopping and watched.sum() >= _LEAST_WATCHED:
        stopped = xgboost.train(
            params,
            matrix(~watched),
            given.get("n_estimators", most),
            evals=[(matrix(watched), "watched")],
            early_stopping_rounds=given.get("early_stopping_rounds", _patience(truth)),
            verbose_eval=False,
        )
        rounds = stopped.best_iteration + 1
        booster = stopped[:rounds] if is_large else None
    if booster is None:
        booster = xgboost.train(params, matrix(slice(None)), rounds)
    return Boosted(bytes(booster.save_raw("ubj")), truth.classes)
