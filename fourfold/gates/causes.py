"""What may explain a run that is worse than its reference."""

from collections.abc import Iterator

from fourfold.checks.codes import listed
from fourfold.gates.change import doubts
from fourfold.gates.drift import MOST_NAMED, drift_sentence
from fourfold.gates.judge import Match
from fourfold.gates.today import Today
from fourfold.records.gates import Change, Drift
from fourfold.records.performance import SIGNIFICANCE

RELABELLED_SHARE = 0.01
LEADING_SHARE = 0.1
"""Of all importance: below this, a feature's importance is too noisy to follow."""
FADED_SHARE = 0.25
"""Of its former share of importance."""


def find_causes(
    match: Match, today: Today, change: Change, drift: tuple[Drift, ...]
) -> tuple[str, ...]:
    """Sentences, the surest first."""
    importance = match.reference.result.models[match.old].importance
    moved = [one for one in drift if one.drifted]
    features = sorted(
        (one for one in moved if one.kind == "feature"),
        key=lambda one: -one.effect * max(importance.get(one.name, 0.0), 0.0),
    )
    surest = [*_relabelled(match), *_settings(match, today)]
    # What follows is guessed from the fall itself, and the likeliest cause of a dip is chance.
    if change.verdict == "worse" and not (
        surest or _could_explain([one.name for one in features], match, today)
    ):
        faded = _faded(importance, today.importance[match.new])
        explained = _could_explain(list(faded), match, today)
        surest += faded.values() if explained else _by_elimination(match, today, change)
    others = [one for one in moved if one.kind != "feature"]
    return (*surest, *map(drift_sentence, features[:MOST_NAMED] + others))


def _could_explain(features: list[str], match: Match, today: Today) -> bool:
    """Whether the reference drew enough from these features to account for half of the fall."""
    model, metric = match.reference.result.models[match.old], today.config.metric
    before, after = model.metrics[metric].value, today.value(match.new, metric).value
    if not (features and model.importance) or before is None or after is None:
        return bool(features)
    drawn = sum(max(model.importance.get(name, 0.0), 0.0) for name in features)
    return drawn > abs(after - before) / 2


def _relabelled(match: Match) -> Iterator[str]:
    changed, shared = match.pairing.relabelled, match.pairing.shared
    if changed > RELABELLED_SHARE * shared:
        yield (
            f"The labels changed: {changed:,} of the {shared:,} test rows that the reference also "
            f"had ({changed / shared:.0%}) have another label now."
        )


def _settings(match: Match, today: Today) -> Iterator[str]:
    assert match.reference.profile
    old, new = match.reference.profile.models[match.old], today.profile.models[match.new]
    if match.old != match.new and match.reference.profile.models != today.profile.models:
        yield f"The models changed: {match.new} is best now, and {match.old} was in the reference."
    elif match.old == match.new:
        changes = [
            f"{key} from {old[key]} to {new[key]}"
            for key in old
            if old[key] != new.get(key, old[key])
        ]
        if changes:
            yield f"The settings of {match.new} changed: {listed(changes)}."


def _faded(before: dict[str, float], after: dict[str, float]) -> dict[str, str]:
    """A feature that was joined to the wrong rows keeps its distribution and loses its use."""
    old, new = _shares(before), _shares(after)
    leading = (name for name in old if old[name] >= LEADING_SHARE)
    faded = [name for name in leading if new.get(name, 0.0) < FADED_SHARE * old[name]]
    others = old.keys() - faded
    # If the others lost their use too, the shares are noise and the fault lies elsewhere.
    if not after or sum(after.get(name, 0.0) - before[name] / 2 for name in others) < 0:
        return {}
    return {
        name: f'"{name}" no longer helps: it had {old[name]:.0%} of the importance in the '
        f"reference, and has {new.get(name, 0.0):.0%} now."
        for name in faded
    }


def _shares(importance: dict[str, float]) -> dict[str, float]:
    helping = {name: size for name, size in importance.items() if size > 0}
    return {name: size / sum(helping.values()) for name, size in helping.items()}


def _by_elimination(match: Match, today: Today, change: Change) -> Iterator[str]:
    found = doubts(change, today.metrics.get(change.metric))
    outcome, model = (
        doubt if doubt is not None and doubt < SIGNIFICANCE else None for doubt in found
    )
    pair = match.pairing.pair
    if model is not None and today.config.models[match.new].trains:
        yield "The reference's model does better on the same rows, so look at the training rows."
    elif model is not None:
        yield "The predictions changed: the reference's were better on the same rows."
    elif outcome is not None and pair is None and not today.config.models[match.new].trains:
        yield "The labels no longer follow the predictions. Check how both are made and joined."
    elif outcome is not None:
        also = ", and its model does no better" if pair and pair.rescored else ""
        yield (
            f"The features that the reference needs look as before{also}, which suggests that "
            "the labels no longer follow the inputs. Check how the labels are made and joined."
        )
