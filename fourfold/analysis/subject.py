"""One model on the rows whose errors are looked at."""

from dataclasses import dataclass

import polars as pl

from fourfold.analysis.draws import fingerprints
from fourfold.analysis.mistakes import Mistakes, find_mistakes
from fourfold.config.errors import ErrorsConfig
from fourfold.config.models import ModelSpec
from fourfold.data.sides import Split
from fourfold.data.table import Column, Positions, Table
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.scored import Scored
from fourfold.models.spec import columns_used
from fourfold.stats.cached import cached


@dataclass(frozen=True)
class Subject:
    """Arrays have an entry for each of `rows`, and a "place" is an index into them."""

    name: str
    scored: dict[str, Scored]
    specs: dict[str, ModelSpec]
    table: Table
    split: Split
    config: ErrorsConfig
    on_test: bool
    """Whether the rows are the judged rows. If not, no test label is within reach."""

    @cached
    def rows(self) -> Positions:
        scored = self.scored[self.name]
        return scored.judged_rows if self.on_test else scored.tuning_rows

    @cached
    def predictions(self) -> Predictions:
        return self._of(self.name)

    @cached
    def models(self) -> dict[str, Predictions]:
        """Every model that reads its input, this one among them unless it is the dummy."""
        return {name: self._of(name) for name in self.scored if self.specs[name].kind != "dummy"}

    @cached
    def mistakes(self) -> Mistakes:
        threshold = self.scored[self.name].threshold
        return find_mistakes(self.predictions, threshold, self.config.tolerance)

    @cached
    def inputs(self) -> tuple[Column, ...]:
        """What the model reads. Supplied predictions may have read any feature."""
        spec = self.specs[self.name]
        return columns_used(spec, self.table) if spec.trains else self.table.having("feature")

    def fingerprints(self) -> Array:
        """Of the features of every row of the table. They are large, so they are not kept."""
        return fingerprints(self.table, self.table.having("feature"))

    def own(self, values: pl.Series) -> pl.Series:
        """Of a value for every row of the table, those of our rows."""
        return values if len(self.rows) == len(values) else values.gather(self.rows)

    def _of(self, name: str) -> Predictions:
        return self.scored[name].judged if self.on_test else self.scored[name].tuning
