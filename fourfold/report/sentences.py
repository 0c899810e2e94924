"""A run's answers in plain sentences."""

from typing import Literal

from fourfold.phrases import counted, enumerated
from fourfold.records.digits import digits
from fourfold.records.performance import SIGNIFICANCE
from fourfold.records.result import Result

UNUSED_ROLES = ("identifier", "counter", "constant")
MOST_NAMED = 6
CHANGES = {
    "same": "no clear change",
    "better": "clearly better",
    "maybe_worse": "perhaps worse",
    "worse": "clearly worse",
}
ERRORS = {
    "fp": ("false positive", "false positives"),
    "fn": ("false negative", "false negatives"),
    "misclassified": ("error", "errors"),
    "over": ("large overestimate", "large overestimates"),
    "under": ("large underestimate", "large underestimates"),
}


def listed(names: list[str] | tuple[str, ...]) -> str:
    return enumerated(names, MOST_NAMED)


def data(result: Result) -> str:
    """What was evaluated."""
    assert result.data
    table = result.data
    task = {
        "binary": f'positive label "{result.positive}"',
        "multiclass": f"{len(result.classes)} classes",
    }.get(result.task or "", "regression")
    text = f'{table.rows:,} rows of {table.source}; target "{table.target}", {task}.'
    if table.skipped:
        text += f" {table.skipped:,} incomplete rows were left out."
    unused = [f"{name} ({c.role})" for name, c in table.columns.items() if c.role in UNUSED_ROLES]
    if unused and any(model.kind != "supplied" for model in result.models.values()):
        text += f" Not used as features: {listed(unused)}."
    return text


def lead(result: Result) -> str:
    """Which model is best, and whether its lead is real."""
    return f"{_lead(result)} {result.best_note or ''}".strip()


def _lead(result: Result) -> str:
    assert result.best and result.metric and result.split
    best, metric = result.models[result.best], result.metric
    if best.metrics[metric].value is None:
        return f"{metric} cannot be measured. {best.metrics[metric].note or ''}".strip()
    if len(result.models) == 1:
        figure = best.metrics[metric]
        return f"{result.best} has {metric} {digits(figure, metric)}. {figure.note or ''}".strip()
    where = " on the validation rows" if "validation" in result.split.rows else ""
    text = f"{result.best} has the best {metric}{where}"
    if result.best == result.baseline:
        ahead = [name for name in result.models if _standing(result, name) == "ahead"]
        if ahead:
            return f"{text}, yet on the test rows it is clearly behind {listed(ahead)}."
        text += ", so no model improves on this baseline"
    level = list(result.as_good)
    match _standing(result, result.best):
        case "ahead":
            text += f" and clearly beats {result.baseline}"
        case "behind":
            return f"{text}, yet {result.baseline} clearly beats it on the test rows."
        case "lucky":
            text += f", and its lead over {result.baseline} could be luck among so many models"
        case "level" if result.baseline and result.baseline not in level:
            level.append(result.baseline)
    return f"{text}, but it is not clearly better than {listed(level)}." if level else f"{text}."


def _standing(result: Result, name: str) -> Literal["ahead", "lucky", "behind", "level"] | None:
    """Against the baseline, on the judged rows."""
    against = result.models[name].against_baseline
    if against is None or against.difference.low is None or against.difference.high is None:
        return None
    if against.difference.low <= 0 <= against.difference.high:
        return "level"
    if (against.difference.low > 0) != result.higher_is_better:
        return "behind"
    assert result.split
    if name == result.best and "validation" in result.split.rows:
        return "ahead"
    # The rows that show this lead also singled it out, and one of many equals leads by chance.
    rivals = sum(m.kind != "dummy" and n != result.baseline for n, m in result.models.items())
    return "ahead" if (against.p_value or 0.0) * rivals < SIGNIFICANCE else "lucky"


def status(result: Result) -> str:
    """Whether the run passed."""
    if result.status != "passed":
        return result.reason or ""
    warned = sum(gate.outcome == "warn" for gate in result.gates)
    warnings = sum(check.outcome == "warn" for check in result.checks)
    text = "The data passed its checks"
    text += f", with {counted(warnings, 'warning')}." if warnings else "."
    if not result.gates:
        return f"{text} No quality gate is set."
    text += f" {len(result.gates) - warned} of {counted(len(result.gates), 'gate')} passed"
    return f"{text}, and {warned} warned." if warned else f"{text}."


def since_reference(result: Result) -> str:
    """What changed since the reference run."""
    if not (reference := result.reference):
        return "There is no reference run to compare with."
    since = f"the reference run of {reference.started[:10]}"
    if reference.not_comparable or not (change := result.change):
        why = reference.not_comparable or "there was no such metric"
        return f"Not comparable with {since}, where {why}."
    before, now = (digits(value, change.metric) for value in (change.outcome.a, change.outcome.b))
    if (gap := change.outcome.difference.value) is None:
        return f"{change.metric} cannot be measured now, and was {before} in {since}."
    verdict = CHANGES[change.verdict]
    if "worse" in change.verdict and (gap >= 0 if result.higher_is_better else gap <= 0):
        verdict += " when both are compared on the same rows"
    text = f"{change.metric} is {now}, against {before} in {since}: {verdict}."
    if result.causes:
        return f"{text} {result.causes[0]}"
    drifted = [drift.name for drift in result.drift if drift.drifted]
    return f"{text} Drift in {listed(drifted)}." if drifted else text


def errors(result: Result, name: str) -> str:
    found = result.models[name].errors
    among = f"{found.rows:,} {'' if found.split == 'all' else found.split + ' '}rows"
    if not sum(found.counts.values()):
        return f"{name} makes no error in {among}."
    kinds = listed([counted(count, *ERRORS[kind]) for kind, count in found.counts.items()])
    text = f"{name} has {kinds} in {among}."
    if found.tolerance is not None:
        text += f" Large means off by more than {digits(found.tolerance)}."
    if found.confused:
        pair = found.confused[0]
        text += f' Most often it takes "{pair.label}" for "{pair.prediction}" ({pair.count:,}).'
    return text


def where_wrong(result: Result) -> str:
    """The best model's errors, and the clearest pattern in them."""
    assert result.best
    model, text = result.models[result.best], errors(result, result.best)
    if model.weak_slices:
        weak = min(model.weak_slices, key=lambda one: one.kind != "wrong")
        text += f" The clearest weak slice is [{weak.rule}]. {weak.finding}"
        return text if weak.kind == "wrong" else f"{text} These rows may simply be hard to predict."
    return f"{text} No weak slice was found." if model.slice_search.outcome == "none" else text


def next_step(result: Result) -> str:
    if result.loop:
        return result.loop.summary
    if not result.proposals:
        return "Nothing in this run points to a change worth testing."
    return f'{result.proposals[0].evidence} So test this: "{result.proposals[0].statement}"'
