"""What every metric is computed from."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fourfold.records.table import Task
from fourfold.stats.segments import Array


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

    def take(self, rows: Array | slice) -> "Predictions":
        """The rows that a mask, an array of positions or a slice picks."""
        # Indexing by a mask is several times slower, and would scan it again for each array.
        if isinstance(rows, np.ndarray) and rows.dtype == np.bool_:
            rows = np.flatnonzero(rows)
        taken: dict[str, Any] = {
            name: value[rows] if isinstance(value, np.ndarray) else value
            for name, value in vars(self).items()
        }
        return Predictions(**taken)
