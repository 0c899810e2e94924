"""The reference's model and today's, side by side on rows that neither was fitted to."""

from dataclasses import dataclass, replace

import numpy as np

from fourfold.config.metrics import ThresholdRule
from fourfold.data.hashing import mix
from fourfold.data.table import Positions
from fourfold.faults import FourfoldError
from fourfold.gates.keys import moments
from fourfold.gates.matching import NEEDS_ID, unseen_rows
from fourfold.gates.overlap import Overlap, answering, find_overlap
from fourfold.gates.stored import Stored
from fourfold.gates.today import Today
from fourfold.metrics.decide import tune
from fourfold.metrics.predictions import Predictions
from fourfold.metrics.scored import Scored

FEW_ROWS = 30


@dataclass(frozen=True, kw_only=True)
class Pair:
    rows: Positions
    before: Predictions
    after: Predictions
    """Both have today's labels and weights."""
    rescored: bool = False
    """Whether the reference's model was run again, rather than its stored answers read."""


@dataclass(frozen=True, kw_only=True)
class Pairing:
    pair: Pair | None = None
    edited: Pair | None = None
    """The stored answers, where the reference's model no longer gives them for the same rows."""
    note: str
    shared: int = 0
    """Rows that both runs judged."""
    relabelled: int = 0
    """Those of them whose label has changed."""


def pair_with(reference: Stored, old: str, today: Today, new: str) -> Pairing:
    """`old` is the reference's model and `new` today's."""
    try:
        return _pair_with(reference, old, today, new)
    except FourfoldError as error:
        return Pairing(note=f"No rows were paired. {error}")


def _pair_with(reference: Stored, old: str, today: Today, new: str) -> Pairing:
    result = reference.result
    assert result.split and result.data and reference.profile
    rows, after = today.keyed_answers(new)
    overlap = _overlap(reference, old, today, new, after)
    here, relabelled = overlap.here, overlap.relabelled
    found = Pairing(note="", shared=len(here) + relabelled, relabelled=relabelled)
    shared = Pair(rows=rows[here], before=overlap.before, after=overlap.after)
    enough = len(here) >= min(FEW_ROWS, len(rows))

    # The stored answers say all there is if the data is the same, and spare opening the model.
    complete = result.data.digest == today.table.digest and len(here) == len(rows)
    trained = result.models[old].kind != "supplied"
    obstacle = ""
    if trained and not complete and not (result.split.mode == "cv" and enough):
        unseen = unseen_rows(reference.keyed, today.keyed, moments(today.table, rows))
        if len(unseen) >= max(FEW_ROWS, len(here) / 2):
            try:
                pair = _rescored(reference, old, today, rows[unseen], after.take(unseen))
                note = f"The reference's model was scored on {len(unseen):,} test rows new to it."
                edited = shared if enough and _disagree(shared, pair) else None
                return replace(found, pair=pair, edited=edited, note=note)
            except FourfoldError as error:
                obstacle = f" The reference's model could not be run: {error}"
    if not enough:
        advice = "" if today.profile.naming.by_id else f" {NEEDS_ID}"
        note = f"Too few test rows are known to be in both runs to pair the models.{advice}"
        return replace(found, note=note + obstacle)
    if rule := _cross_fitted_rule(reference, old, today, new):
        shared = _tuned_alike(shared, rule, today)
    sampled = reference.profile.naming.sampled or today.profile.naming.sampled
    sample = "a sample of " if sampled else ""
    note = (
        f"The stored predictions were paired on {sample}{len(here):,} rows that both runs judged."
    )
    return replace(found, pair=shared, note=note + obstacle)


def _overlap(reference: Stored, old: str, today: Today, new: str, now: Predictions) -> Overlap:
    assert reference.profile
    result = reference.result
    if (old, new, reference.profile.digest) == (result.best, today.best, today.profile.digest):
        # The reference's files hold what is in memory already.
        every = np.arange(len(now))
        return Overlap(there=every, here=every, before=now, after=now)
    trained = result.models[old].kind != "supplied" and today.config.models[new].trains
    return find_overlap(reference.keyed, reference.judged(old), today.keyed, now, trained)


def _cross_fitted_rule(reference: Stored, old: str, today: Today, new: str) -> ThresholdRule | None:
    """The rule by which both runs chose a threshold for each fold, if they did."""
    assert reference.profile
    rule = today.config.models[new].threshold
    if today.split.held_out or not isinstance(rule, ThresholdRule):
        return None
    is_same = reference.profile.models[old]["threshold"] == today.profile.models[new]["threshold"]
    return rule if is_same else None


def _tuned_alike(pair: Pair, rule: ThresholdRule, today: Today) -> Pair:
    """Folds move as rows are added, and their thresholds too, which is no change of the model.

    So both sides choose theirs again, on the same rows and folds.
    """

    def tuned(side: Predictions) -> Predictions:
        scored = Scored(rows=pair.rows, predictions=side, is_test=None)
        return tune(scored, rule, today.metrics, lambda: mix(pair.rows.astype(np.uint64))).judged

    after = tuned(pair.after)
    return replace(
        pair, before=after if pair.before is pair.after else tuned(pair.before), after=after
    )


def _disagree(stored: Pair, rescored: Pair) -> bool:
    _, there, here = np.intersect1d(stored.rows, rescored.rows, return_indices=True)
    then, now = (
        answers.prediction if answers.score is None else answers.score
        for answers in (stored.before.take(there), rescored.before.take(here))
    )
    return not np.allclose(then, now)


def _rescored(
    reference: Stored, old: str, today: Today, rows: Positions, after: Predictions
) -> Pair:
    from fourfold.store.new_rows import answer, open_model  # Supplied runs need no model code.

    trained = open_model(reference.result, old)
    score, prediction = answer(trained, reference.result.models[old].threshold, today.table, rows)
    before = replace(answering(after, score, prediction), features=len(trained.inputs))
    return Pair(rows=rows, before=before, after=after, rescored=True)
