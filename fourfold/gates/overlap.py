"""Two runs' answers on the rows that both judged."""

from dataclasses import dataclass, replace

import numpy as np

from fourfold.gates.matching import Keyed, same_rows
from fourfold.metrics.predictions import Array, Predictions
from fourfold.metrics.sample import are_probabilities


@dataclass(frozen=True, kw_only=True)
class Overlap:
    there: Array
    here: Array
    """The rows' places among the earlier run's judged rows, and among the later run's."""
    before: Predictions
    after: Predictions
    """Both have the later run's weights and folds."""
    relabelled: int = 0
    """Rows that are left out, since their label has changed."""


def find_overlap(
    old: Keyed, then: Predictions, new: Keyed, now: Predictions, both_trained: bool
) -> Overlap:
    """`then` and `now` are the answers on `old.judged` and on `new.judged`."""
    there, here = same_rows(old, new, (then.label, now.label) if both_trained else None)
    unchanged = then.label[there] == now.label[here]
    there, here = there[unchanged], here[unchanged]
    after, score = now.take(here), None if then.score is None else then.score[there]
    return Overlap(
        there=there,
        here=here,
        before=answering(after, score, then.prediction[there]),
        after=after,
        relabelled=int(np.count_nonzero(~unchanged)),
    )


def answering(rows: Predictions, score: Array | None, prediction: Array) -> Predictions:
    """The same rows, weights and folds, with another model's answers."""
    return replace(rows, score=score, prediction=prediction, probabilities=are_probabilities(score))
