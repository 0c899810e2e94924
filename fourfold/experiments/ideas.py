"""From evidence to changes worth testing. A new source of ideas is one entry in `SOURCES`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count, zip_longest

from fourfold.experiments.effects import default_margin, loss_of
from fourfold.experiments.evidence import Evidence
from fourfold.experiments.remedies import freedoms, restraints
from fourfold.records.digits import digits
from fourfold.records.experiments import Change

_OVERFIT_SHARE = 0.2
"""A model overfits when its training rows are spared this share of its validation loss."""
_ROWS_FOR_ISOTONIC = 5_000
_LEAST_ECE = 0.02
_LEAST_IMBALANCE = 0.05
_DOMINANT_SHARE = 0.8
_TOO_GOOD = 3
"""Shuffling a suspicious column adds at least this many times the model's loss."""
_MOST_OF_A_SOURCE = 3
_MOST_NAME_LETTERS = 30
_BY_CLASS = ("f1", "f_beta", "recall", "balanced_accuracy")


@dataclass(frozen=True)
class Idea:
    name: str
    statement: str
    change: Change
    evidence: str
    metric: str


def ideas(evidence: Evidence) -> list[Idea]:
    """Likeliest first, and each source's first idea before any source's second."""
    rounds = zip_longest(*(source(evidence) for source in SOURCES))
    return [idea for found in rounds for idea in found if idea is not None]


def _threshold_far_from_best(seen: Evidence) -> Iterator[Idea]:
    if (best := seen.best_threshold) is None:
        return
    name, now = best.metric.name, seen.validation[best.metric.name]
    if now.value is None:
        return
    gained = (best.value - now.value) * (1 if best.metric.higher_is_better else -1)
    # The best of many thresholds always looks a little better than the present one.
    noise = 0.0 if now.low is None or now.high is None else (now.high - now.low) / 4
    if gained > max(noise, default_margin(now.value, best.metric) or 0.0):
        yield Idea(
            "tuned-threshold",
            f"A threshold chosen for {name} does better than {seen.spec.threshold:g}.",
            {"threshold": best.rule.model_dump(mode="json", exclude_none=True)},
            f"{name} is {digits(now.value)} at {seen.spec.threshold:g}, "
            f"and {digits(best.value)} at {best.threshold:.3g}.",
            name,
        )


def _fit(seen: Evidence) -> Iterator[Idea]:
    """Rein in a model that overfits, and give more room to one that does not."""
    name = seen.metric.name
    trained, held = (
        side[name].value if name in side else None for side in (seen.train, seen.validation)
    )
    if trained is None or held is None:
        return
    lead = (trained - held) * (1 if seen.metric.higher_is_better else -1)
    if not (loss := loss_of(held, seen.metric)):
        return
    figures = (
        f"{name} is {digits(trained, name)} on training rows and {digits(held, name)} on others"
    )
    if lead > _OVERFIT_SHARE * loss:
        low, high = seen.validation[name].low, seen.validation[name].high
        if low is not None and high is not None and low <= trained <= high:
            return
        remedies, why = restraints(seen), f"The model overfits: {figures}."
    else:
        remedies, why = freedoms(seen), f"The model has room to fit more closely: {figures}."
    yield from (Idea(*remedy, why, name) for remedy in remedies)


def _weak_slices(seen: Evidence) -> Iterator[Idea]:
    """Only slices on the model's own inputs: another column may have been left out as a leak."""
    known = set(seen.features)
    usable = [
        weak
        for weak in seen.weak_slices
        if weak.kind == "wrong"
        and known.issuperset(weak.columns)
        # A stretch of dates never comes again.
        and all(condition.part != "date" for condition in weak.conditions)
        and weak.sql not in seen.spec.derive.values()
    ]
    for weak in usable[:_MOST_OF_A_SOURCE]:
        stem = _slug(" ".join(weak.columns))
        names = (f"in_{stem.replace('-', '_')}_slice{f'_{n}' * (n > 1)}" for n in count(1))
        feature = next(name for name in names if name not in known | seen.spec.derive.keys())
        yield Idea(
            f"mark-{stem}",
            f"A feature that marks the rows where {weak.rule} corrects the model there.",
            {"derive": {feature: weak.sql}},
            f"Weak slice {weak.rule}. {weak.finding}",
            seen.metric.name,
        )


def _miscalibration(seen: Evidence) -> Iterator[Idea]:
    ece = seen.validation.get("ece")
    if seen.spec.trains and not seen.spec.calibration and ece and (ece.low or 0.0) > _LEAST_ECE:
        yield Idea(
            "recalibrate",
            "Recalibrated scores are closer to the true chances.",
            {"calibration": "sigmoid" if seen.train_rows < _ROWS_FOR_ISOTONIC else "isotonic"},
            f"Probabilities miss the outcomes by {digits(ece)} on average.",
            seen.metric.name if seen.metric.needs == "probability" else "log_loss",
        )


def _neglected_classes(seen: Evidence) -> Iterator[Idea]:
    """With two classes a threshold does this job, and retrains nothing."""
    if seen.classes <= 2 or seen.metric.name not in _BY_CLASS or seen.spec.class_weight:
        return
    overall, by_class = (seen.validation[name].value for name in ("accuracy", "balanced_accuracy"))
    if overall is not None and by_class is not None and overall - by_class > _LEAST_IMBALANCE:
        yield Idea(
            "balance-classes",
            "Equal weight for every class helps the rare ones.",
            {"class_weight": "balanced"},
            f"Accuracy is {digits(overall)}, but the classes' mean recall is {digits(by_class)}.",
            seen.metric.name,
        )


def _useless_columns(seen: Evidence) -> Iterator[Idea]:
    name = seen.metric.name
    useless = sorted(
        (loss, c) for c, loss in seen.importance.items() if c in seen.features and loss <= 0
    )
    for loss, column in useless[:_MOST_OF_A_SOURCE]:
        outcome = f"improves {name} by {digits(-loss, name)}" if loss else f"leaves {name} as it is"
        statement = f"{column} adds only noise."
        yield _drop(column, statement, f"Shuffling {column} {outcome}.", name)


def _suspicious_column(seen: Evidence) -> Iterator[Idea]:
    """A model that is very good, by one column alone. With a text, that is only to be expected."""
    losses = {c: loss for c, loss in seen.importance.items() if c in seen.features and loss > 0}
    held = seen.validation[seen.metric.name].value
    if len(seen.features) < 3 or not losses or held is None:
        return
    column = max(losses, key=losses.__getitem__)
    share = losses[column] / sum(losses.values())
    is_too_good = losses[column] > _TOO_GOOD * loss_of(held, seen.metric)
    if share > _DOMINANT_SHARE and is_too_good and column not in seen.texts:
        yield _drop(
            column,
            f"The model does not need {column}, which may give the answer away.",
            f"{column} alone has {share:.0%} of the importance. If it is not known when "
            "predicting, the result shows what the model is really worth.",
            seen.metric.name,
        )


def _drop(column: str, statement: str, why: str, metric: str) -> Idea:
    return Idea(f"drop-{_slug(column)}", statement, {"drop": [column]}, why, metric)


def _slug(text: str) -> str:
    return (
        "-".join(re.findall(r"[^\W_]+", text.lower()))[:_MOST_NAME_LETTERS].strip("-") or "column"
    )


SOURCES: tuple[Callable[[Evidence], Iterator[Idea]], ...] = (
    _threshold_far_from_best,
    _fit,
    _weak_slices,
    _neglected_classes,
    _miscalibration,
    _suspicious_column,
    _useless_columns,
)
