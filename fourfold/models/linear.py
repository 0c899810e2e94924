"""Logistic and ridge regression, and the dummy, which is an intercept alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from fourfold.config.models import ModelSpec
from fourfold.metrics.predictions import Array
from fourfold.models.defaults import MANY_ROWS
from fourfold.models.lesson import Lesson, Matrix, Params, Truth
from fourfold.models.libraries import library
from fourfold.models.parameters import build, check_estimator

_MOST_FOR_CHOLESKY = 1_000
"""With more coefficients, solving by the whole Hessian is slower than conjugate gradients."""
_DENSE_SHARE = 0.2
_STARTING_STEP = 10
_OF_SOLVING = {"solver", "tol", "max_iter"}
"""Whoever sets one of these gets exactly what scikit-learn does with it."""
_SHUFFLING_SOLVERS = ("sag", "saga", "liblinear")


@dataclass(frozen=True)
class Linear:
    coefficients: Array
    """A column per class, or one for regression."""
    intercepts: Array
    centre: Array
    """The input from which pushes are measured: the mean row, with no words."""

    @classmethod
    def of(cls, estimator: Any, lesson: Lesson) -> "Linear":
        coefficients = np.atleast_2d(estimator.coef_).T.astype(np.float64)
        intercepts = np.zeros(coefficients.shape[1]) + estimator.intercept_
        if lesson.truth.classes == 2:
            coefficients = np.column_stack([np.zeros_like(coefficients), coefficients])
            intercepts = np.array([0.0, *intercepts])
        mean = lesson.truth.weight @ lesson.x / len(lesson.truth)
        return cls(np.ascontiguousarray(coefficients), intercepts, mean * ~lesson.is_term)

    def outputs(self, x: Matrix, threads: int) -> Array:
        # BLAS would round a row differently by its place in the batch.
        sums = sparse.csr_array(x) @ self.coefficients + self.intercepts
        if len(self.intercepts) == 1:
            return sums
        odds = np.exp(sums - sums.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def pushes(self, x: Matrix, toward: Array) -> Array:
        return (x - self.centre[None, :]) * self.coefficients.T[toward]


def mean_outputs(truth: Truth) -> Array:
    """The share of each class, or the mean value."""
    if truth.classes:
        return np.bincount(truth.label, truth.weight, truth.classes) / truth.weight.sum()
    return np.array([np.average(truth.label, weights=truth.weight)])


def _estimator(classes: int) -> Any:
    models = library("sklearn.linear_model")
    return models.LogisticRegression if classes else models.Ridge


def check_linear(key: str, spec: ModelSpec, classes: int) -> None:
    check_estimator(key, _estimator(classes), spec.params)


def is_linear_seeded(spec: ModelSpec) -> bool:
    return spec.params.get("solver") in _SHUFFLING_SOLVERS or _is_lasso(spec.params)


def _is_lasso(params: Params) -> bool:
    return bool(params.get("l1_ratio")) or params.get("penalty") in ("l1", "elasticnet")


def fit_linear(spec: ModelSpec, lesson: Lesson) -> Linear:
    x, truth, classes = lesson.x, lesson.truth, lesson.truth.classes
    is_small = x.shape[1] * (classes if classes > 2 else 1) <= _MOST_FOR_CHOLESKY
    if sparse.issparse(x):
        x.eliminate_zeros()
        if is_small and x.nnz > _DENSE_SHARE * x.shape[0] * x.shape[1]:
            x = x.toarray()
    defaults: dict[str, object] = {"tol": 1e-6}
    if classes:
        solver = "newton-cholesky" if is_small else "newton-cg"
        defaults = {"solver": "saga" if _is_lasso(spec.params) else solver, "max_iter": 1_000}
    estimator = build(_estimator(classes), {**defaults, **spec.params}, lesson)
    if classes and not (_is_lasso(spec.params) or spec.params.keys() & _OF_SOLVING):
        if not is_small:
            # Twice as fast, and the default tolerance is far coarser than the rounding.
            x = x.astype(np.float32)
        elif len(truth) >= MANY_ROWS:
            _start_near(estimator, x, truth)
    return Linear.of(estimator.fit(x, truth.label, sample_weight=lesson.weight), lesson)


def _start_near(estimator: Any, x: Matrix, truth: Truth) -> None:
    """From the solution for a part of the rows, Newton's method needs half the steps on all."""
    rows = np.arange(0, len(truth), _STARTING_STEP)
    part = truth.take(rows)
    if len(np.unique(part.label)) == truth.classes:
        estimator.set_params(warm_start=True).fit(x[rows], part.label, sample_weight=part.weight)
