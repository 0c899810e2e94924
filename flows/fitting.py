"""Training by fold and scoring by partition: the pieces that cores or workers share out."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from fourfold.config.models import ModelSpec
from fourfold.config.root import Config
from fourfold.flows.stages import Stages
from fourfold.metrics.scored import Scored
from fourfold.models.partitions import partitions
from fourfold.store.cache import Cache, Handle
from fourfold.tasks import models
from fourfold.tasks.bundles import Rows

if TYPE_CHECKING:
    from fourfold.models.training import Trained


def train_each(
    stages: Stages, prefix: str, cache: Cache, specs: Mapping[str, ModelSpec], rows: Rows
) -> dict[str, Handle["Trained"]]:
    """`prefix` starts the names of the stages."""
    count = rows.split.get().folds
    folds = stages.in_pieces(
        f"{prefix}train-fold",
        models.train_fold,
        {name: [(cache, spec, k, rows) for k in range(count)] for name, spec in specs.items()},
    )
    share = stages.threads(sum(spec.kind != "dummy" for spec in specs.values()))
    # A forest is the last to end, and its threads lose nothing by sharing a core till then.
    threads = {n: stages.cores if s.kind == "random_forest" else share for n, s in specs.items()}
    calls = {name: (cache, spec, folds[name], rows, threads[name]) for name, spec in specs.items()}
    return stages.each(f"{prefix}train", models.train, calls)


def score_each(
    stages: Stages,
    prefix: str,
    cache: Cache,
    config: Config,
    specs: Mapping[str, ModelSpec],
    trained: Mapping[str, Handle["Trained"] | None],
    rows: Rows,
) -> dict[str, Handle[Scored]]:
    """A model's answers are cached apart, so that a new threshold does not ask for them again."""
    fits = {name: fit for name, fit in trained.items() if fit}
    count = partitions(rows.split.get())
    threads = stages.threads(len(fits) * count)
    answers = stages.in_pieces(
        f"{prefix}predict",
        models.predict,
        {n: [(cache, fit, k, rows, threads) for k in range(count)] for n, fit in fits.items()},
    )
    calls = {n: (cache, config, spec, answers.get(n, ()), rows) for n, spec in specs.items()}
    return stages.each(f"{prefix}score", models.score, calls)
