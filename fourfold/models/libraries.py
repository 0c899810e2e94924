"""Late imports of scikit-learn and XGBoost, which a cached or supplied run never pays for."""

import importlib
import threading
from typing import Any

# Two threads that enter scikit-learn by different modules can each see the other's half-imported.
_IMPORTING = threading.Lock()


def library(name: str) -> Any:
    with _IMPORTING:
        return importlib.import_module(name)
