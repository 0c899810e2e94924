"""Any scikit-learn estimator, named by its class path."""

import inspect
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from fourfold.config.models import ModelSpec
from fourfold.faults import ConfigError, DataError, suggestion
from fourfold.metrics.predictions import Array
from fourfold.models.layout import ADDITIVE, TREES, Layout
from fourfold.models.lesson import Lesson, Matrix, Output
from fourfold.models.libraries import library
from fourfold.models.linear import Linear
from fourfold.models.parameters import build, check_estimator, plainly
from fourfold.models.trees import Trees

_TREE_MODULES = ("sklearn.tree.", "sklearn.ensemble.")
_PLAIN_TREES = ("DecisionTree", "ExtraTree", "RandomForest")
_TRUSTED_PACKAGES = ("sklearn", "_loss")
"""Besides what skops trusts itself, a stored estimator may hold classes of these, no function."""
_TRUSTED_CLASSES = ("scipy.sparse._csr.csr_array", "scipy.sparse._csr.csr_matrix")
_PROBE_ROWS = 5


@dataclass(frozen=True)
class Estimator:
    archive: bytes
    """In the format of skops."""
    classes: int
    version: str
    """The release of scikit-learn that fitted it."""
    probe: Matrix
    """A few training rows and their outputs, to show that another release scores alike."""
    expected: Array
    explainer: Linear | None

    @cached_property
    def _estimator(self) -> Any:
        skops = library("skops.io")
        held = skops.get_untrusted_types(data=self.archive)
        if refused := [name for name in held if not _is_trusted(name)]:
            raise DataError(f"The stored model holds {refused[0]}, which is not safe to open.")
        try:
            estimator = skops.loads(self.archive, trusted=held)
            if np.allclose(_outputs(estimator, self.probe, self.classes), self.expected):
                return estimator
        except (AttributeError, ImportError, KeyError, TypeError, ValueError):
            pass
        raise DataError(
            f"The stored model does not score as it did under scikit-learn {self.version}."
            " Install that release, or train again."
        )

    def outputs(self, x: Matrix, threads: int) -> Array:
        estimator = self._estimator
        try:
            return _outputs(estimator, x, self.classes)
        except (IndexError, ValueError) as error:
            name = type(estimator).__name__
            raise DataError(f"{name} cannot score these rows: {plainly(error)}") from None

    def pushes(self, x: Matrix, toward: Array) -> Array | None:
        if type(self._estimator).__name__.startswith(_PLAIN_TREES):
            return Trees.of(self._estimator).pushes(x, toward)
        return None if self.explainer is None else self.explainer.pushes(x, toward)


def _is_trusted(name: str) -> bool:
    if name in _TRUSTED_CLASSES:
        return True
    module, _, attribute = name.rpartition(".")
    if module.partition(".")[0] not in _TRUSTED_PACKAGES or ".externals" in module:
        return False
    try:
        found = getattr(library(module), attribute)
    except (AttributeError, ImportError):
        return False
    return inspect.isclass(found) and found.__module__.partition(".")[0] in _TRUSTED_PACKAGES


def _output(estimator: Any) -> Output:
    if hasattr(estimator, "predict_proba"):
        return "probability"
    return "score" if hasattr(estimator, "decision_function") else "prediction"


def _outputs(estimator: Any, x: Matrix, classes: int) -> Array:
    # OpenMP's limit is the calling thread's own. One thread keeps the order of sums fixed.
    with threadpool_limits(1, user_api="openmp"):
        if not classes:
            return estimator.predict(x).astype(np.float64).reshape(-1, 1)
        if _output(estimator) == "probability":
            return estimator.predict_proba(x).astype(np.float64)
        if _output(estimator) == "prediction":
            return np.eye(classes)[estimator.predict(x)]
        scores = estimator.decision_function(x).astype(np.float64)
        return np.column_stack([-scores, scores]) if classes == 2 else scores


def _class(spec: ModelSpec, key: str = "model") -> Any:
    module, _, name = (spec.estimator or "").rpartition(".")
    # Only scikit-learn's public packages are imported, whatever the config names.
    if module in (f"sklearn.{package}" for package in library("sklearn").__all__):
        try:
            found = getattr(library(module), name, None)
        except ImportError:
            found = None
        if inspect.isclass(found) and issubclass(found, library("sklearn.base").BaseEstimator):
            return found
    paths = [
        f"sklearn.{estimator.__module__.split('.')[1]}.{name}"
        for name, estimator in library("sklearn.utils").all_estimators(["classifier", "regressor"])
    ]
    same_name = [path for path in paths if path.endswith(f".{name}")]
    hint = suggestion(same_name[0] if same_name else spec.estimator or "", paths)
    raise ConfigError(f"{key}.class: {spec.estimator} is not a scikit-learn estimator. {hint}")


def _instance(spec: ModelSpec, key: str = "model") -> Any:
    return check_estimator(key, _class(spec, key), spec.params)


def check_sklearn(key: str, spec: ModelSpec, classes: int) -> None:
    instance, wanted = _instance(spec, key), "classifier" if classes else "regressor"
    try:
        tags = instance.__sklearn_tags__()
    except AttributeError:
        raise ConfigError(f"{key}.class: {spec.estimator} needs another estimator.") from None
    if tags.estimator_type != wanted:
        raise ConfigError(f"{key}.class: {spec.estimator} is not a {wanted}, as this task needs.")
    if classes > 2 and spec.params.get("decision_function_shape") == "ovo":
        raise ConfigError(f"{key}.params.decision_function_shape: ovo gives no score per class.")


def sklearn_output(spec: ModelSpec) -> Output:
    return _output(_instance(spec))


def takes_weights(spec: ModelSpec) -> bool:
    return "sample_weight" in inspect.signature(_class(spec).fit).parameters


def is_sklearn_seeded(spec: ModelSpec) -> bool:
    return "random_state" in inspect.signature(_class(spec)).parameters


def sklearn_layout(spec: ModelSpec) -> Layout:
    instance = _instance(spec)
    layout = TREES if type(instance).__module__.startswith(_TREE_MODULES) else ADDITIVE
    takes = instance.__sklearn_tags__().input_tags
    terms = layout.terms if takes.sparse else TREES.terms
    return Layout(layout.additive, terms, takes.sparse, signed=not takes.positive_only)


def fit_sklearn(spec: ModelSpec, lesson: Lesson) -> Estimator:
    estimator, classes = build(_class(spec), spec.params, lesson), lesson.truth.classes
    is_weighted = lesson.weight is not None and takes_weights(spec)
    weights = {"sample_weight": lesson.weight} if is_weighted else {}
    with threadpool_limits(1, user_api="openmp"):
        estimator.fit(lesson.x, lesson.truth.label, **weights)
    probe = lesson.x[:_PROBE_ROWS]
    coefficients = getattr(estimator, "coef_", None)
    is_linear = isinstance(coefficients, np.ndarray) and hasattr(estimator, "intercept_")
    is_pairwise = classes > 2 and hasattr(estimator, "support_")
    return Estimator(
        archive=library("skops.io").dumps(estimator),
        classes=classes,
        version=library("sklearn").__version__,
        probe=probe,
        expected=_outputs(estimator, probe, classes),
        explainer=Linear.of(estimator, lesson) if is_linear and not is_pairwise else None,
    )
