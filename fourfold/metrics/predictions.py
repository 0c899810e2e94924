"""What every metric is computed from."""

from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourfold.records.table import Task

Array = NDArray[Any]


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """One model's output beside the truth. Every array has one entry per row."""

    task: Task
    classes: tuple[str, ...] = ()
    """Binary: the negative label, then the positive."""
    label: Array
    """An index into `classes`, or a float in regression."""
    prediction: Array
    """Coded like `label`."""
    score: Array | None = None
    """Binary: higher means positive. Multiclass: a column per class. Regression: None."""
    weight: Array | None = None
    cluster: Array | None = None
    """Equal codes mark rows that are not independent."""
    fold: Array | None = None
    """The cross-validation fold whose model gave the row's prediction."""
    cost_fp: Array | None = None
    cost_fn: Array | None = None
    features: int | None = None
    """How many inputs the model has, for adjusted R²."""
    probabilities: bool | None = None
    """Whether the model's scores are probabilities. None: judge by these rows alone."""

    def __len__(self) -> int:
        return len(self.label)

    def take(self, rows: Array) -> "Predictions":
        """The rows that a mask or an array of positions picks."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        taken: dict[str, Any] = {
            name: value[rows] for name, value in values.items() if isinstance(value, np.ndarray)
        }
        return replace(self, **taken)
