"""A run's answers in plain sentences."""

from fourfold.records.digits import digits
from fourfold.records.result import Result

UNUSED_ROLES = ("identifier", "counter", "constant")
MOST_NAMED = 6


def listed(names: list[str] | tuple[str, ...]) -> str:
    if len(names) > MOST_NAMED:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED} more"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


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
    assert result.best and result.metric and result.split
    best, metric = result.models[result.best], result.metric
    if best.metrics[metric].value is None:
        return f"{metric} cannot be measured. {best.metrics[metric].note or ''}".strip()
    if len(result.models) == 1:
        return f"{result.best} has {metric} {digits(best.metrics[metric], metric)}."
    where = " on the validation rows" if "validation" in result.split.rows else ""
    text = f"{result.best} has the best {metric}{where}"
    level = list(result.as_good)
    change = best.against_baseline and best.against_baseline.difference
    if change and change.low is not None and change.high is not None:
        low, high = sorted(
            end if result.higher_is_better else -end for end in (change.low, change.high)
        )
        if low > 0:
            text += f" and clearly beats {result.baseline}"
        elif high < 0:
            text += f", yet {result.baseline} clearly beats it on the test rows"
        elif result.baseline and result.baseline not in level:
            level.append(result.baseline)
    return f"{text}, but cannot be told from {listed(level)}." if level else f"{text}."
