"""Which rows do what."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fourfold.data.table import Positions
from fourfold.records.table import SplitMode, SplitSummary

TRAIN, VALIDATION, TEST = 0, 1, 2
SIDES = ("train", "validation", "test")


@dataclass(frozen=True)
class Split:
    """Arrays have one entry per row of the table.

    Tuning rows choose thresholds and the best model and feed the error analysis. Judged rows give
    headline metrics, verdicts and gates. Under `cv` and `none`, every row is both.
    """

    mode: SplitMode
    side: NDArray[np.int8]
    """TRAIN, VALIDATION or TEST; TEST throughout under `cv` and `none`."""
    fold: NDArray[np.int8] | None = None
    """Under `cv`, the fold in which a row is held out, from 0."""
    cluster: NDArray[np.integer[Any]] | None = None
    """A code for the row's group, block of time or set of copies: such rows are not independent."""
    order: Positions | None = None
    """All rows in an order that depends on their content alone. None if nothing is trained."""
    hashed: tuple[str, ...] = ()
    note: str | None = None

    @property
    def held_out(self) -> bool:
        """Whether the tuning rows and the judged rows are different rows."""
        return self.mode in ("holdout", "time")

    @property
    def folds(self) -> int:
        return 0 if self.fold is None else int(self.fold.max()) + 1

    @property
    def scored(self) -> Positions:
        """The tuning and judged rows together, in the table's order."""
        return np.flatnonzero(self.side != TRAIN)

    def training(self, fold: int | None = None) -> Positions:
        """The rows that fit the stored model, or the model of one fold, in content order."""
        if self.order is None:
            return np.empty(0, dtype=np.int64)
        if self.fold is None:
            return self.order[self.side[self.order] == TRAIN]
        return self.order if fold is None else self.order[self.fold[self.order] != fold]

    def summary(self) -> SplitSummary:
        if self.fold is not None:
            rows = {f"fold-{k + 1}": int(n) for k, n in enumerate(np.bincount(self.fold))}
        elif self.held_out:
            rows = dict(zip(SIDES, np.bincount(self.side, minlength=3).tolist(), strict=True))
        else:
            rows = {"test": len(self.side)}
        return SplitSummary(mode=self.mode, rows=rows, hashed=self.hashed, note=self.note)
