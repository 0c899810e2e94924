"""What the gates read of the run at hand."""

from dataclasses import dataclass

import polars as pl

from fourfold.config.root import Config
from fourfold.data.sides import Split
from fourfold.data.table import Positions, Table
from fourfold.gates.matching import Keyed
from fourfold.gates.profile import Profile
from fourfold.metrics.aggregate import Aggregate
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.registry import MetricSet
from fourfold.metrics.scored import Scored
from fourfold.records.performance import Estimate
from fourfold.records.result import Evaluation
from fourfold.stats.cached import cached


@dataclass(frozen=True, kw_only=True)
class Today:
    config: Config
    table: Table
    split: Split
    best: str
    scored: dict[str, Scored]
    """Of the best model, the gated ones, and the one that was best in the reference."""
    aggregates: dict[str, Aggregate]
    importance: dict[str, dict[str, float]]
    profile: Profile
    keys: pl.LazyFrame

    @cached
    def metrics(self) -> MetricSet:
        return MetricSet.of(self.config)

    @cached
    def keyed(self) -> Keyed:
        return Keyed(self.keys.collect(), self.profile.naming, self.table.digest)

    def keyed_answers(self, model: str) -> tuple[Positions, Predictions]:
        """The judged rows that have keys, and a model's answers on them."""
        rows, answers = self.scored[model].judged_rows, self.scored[model].judged
        if not self.profile.naming.sampled:
            return rows, answers
        has_key = pl.lit(self.keyed.marked(self.keyed.judged["row"])).gather(pl.col("row"))
        kept = self.table.series(has_key, rows).arg_true().to_numpy()
        return rows[kept], answers.take(kept)

    @property
    def outline(self) -> Evaluation:
        table = self.table
        return Evaluation(
            task=table.task,
            classes=table.classes,
            positive=table.classes[1] if table.task == "binary" else None,
            metric=self.config.metric,
            data=table.summary(),
            split=self.split.summary(),
        )

    def value(self, model: str, metric: str) -> Estimate:
        absent = Estimate(None, note=f"The model gives nothing to compute {metric} from.")
        return self.aggregates[model].performance.metrics.get(metric, absent)
