"""A run's main tables as plain text, which each display escapes in its own way."""

from dataclasses import dataclass

from fourfold.records.digits import digits
from fourfold.records.performance import ClassPerformance, Counts
from fourfold.records.result import ModelResult, Result

BESIDE = {
    "binary": ("roc_auc", "precision", "recall", "f1"),
    "multiclass": ("f1", "accuracy", "log_loss"),
    "regression": ("rmse", "mae", "r2"),
}
"""The metrics that are shown beside the deciding one."""
MOST_CLASSES = 6
"""Beyond this a confusion matrix gives way to the most confused pairs."""


@dataclass(frozen=True)
class Grid:
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


def judged_rows(result: Result) -> str:
    """The rows that the headline figures describe, in words."""
    assert result.split and result.data
    if result.split.mode == "cv":
        return f"{result.data.rows:,} rows in {len(result.split.rows)} folds"
    kind = {"none": "", "time": "latest "}.get(result.split.mode, "test ")
    return f"{result.split.rows['test']:,} {kind}rows"


def tuning_rows(result: Result) -> str:
    """The rows that may choose a threshold or a model, in words."""
    assert result.split
    count = result.split.rows.get("validation")
    return f"{count:,} validation rows" if count else judged_rows(result)


def beside(result: Result) -> list[str]:
    return [name for name in BESIDE[result.task or ""] if name != result.metric][:3]


def models(result: Result) -> Grid:
    metric = result.metric
    assert metric
    others = beside(result)
    compared = len(result.models) > 1

    def row(name: str, model: ModelResult) -> tuple[str, ...]:
        lead = model.against_baseline
        against = digits(lead.difference, metric, signed=True) if lead else ""
        return (
            f"{name} (best)" if compared and name == result.best else name,
            digits(model.metrics.get(metric), metric),
            *["baseline" if name == result.baseline else against] * compared,
            *(digits(model.metrics.get(other), other, interval=False) for other in others),
        )

    return Grid(
        f"Models on {judged_rows(result)}, with 95% intervals",
        ("model", metric, *[f"against {result.baseline}"] * compared, *others),
        tuple(row(name, model) for name, model in result.models.items()),
    )


def confusion(result: Result, name: str, most: int = MOST_CLASSES) -> Grid | None:
    model, title = result.models[name], f"{name} on {judged_rows(result)}"
    if model.counts:
        at = "" if model.threshold is None else f", at threshold {model.threshold:.4g}"
        return _four_cells(title + at, model.counts, result.classes)
    if not model.confusion:
        return None
    if len(result.classes) > most:
        return _most_confused(title, model.confusion, most)
    return _matrix(title, model.confusion, result.classes)


def _four_cells(title: str, counts: Counts, classes: tuple[str, ...]) -> Grid:
    no, yes = classes
    rows = (
        (f"actual {yes}", f"{digits(counts.tp)} TP", f"{digits(counts.fn)} FN"),
        (f"actual {no}", f"{digits(counts.fp)} FP", f"{digits(counts.tn)} TN"),
    )
    return Grid(title, ("", f"predicted {yes}", f"predicted {no}"), rows)


def _most_confused(title: str, cells: dict[str, dict[str, float]], most: int) -> Grid:
    pairs = [(a, b, n) for a in cells for b, n in cells[a].items() if a != b and n]
    worst = sorted(pairs, key=lambda pair: -pair[2])[:most]
    rows = tuple((a, b, digits(n)) for a, b, n in worst)
    return Grid(f"Most confused by {title}", ("actual", "predicted", "rows"), rows)


def _matrix(title: str, cells: dict[str, dict[str, float]], classes: tuple[str, ...]) -> Grid:
    rows = tuple((a, *(digits(cells.get(a, {}).get(b, 0)) for b in classes)) for a in classes)
    return Grid(title, ("actual \\ predicted", *classes), rows)


def weakest_classes(model: ModelResult) -> list[tuple[str, ClassPerformance]]:
    present = [(label, one) for label, one in model.per_class.items() if one.rows]
    return sorted(present, key=lambda pair: pair[1].metrics["f1"].value or 0)


def categories(result: Result, name: str) -> Grid:
    errors = result.models[name].errors
    total = sum(errors.counts.values())
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in errors.counts.items())
    among = f"{errors.rows:,} rows" if errors.split == "all" else f"the {errors.split} rows"
    meanings = {category.name: category.meaning for category in errors.details}
    return Grid(
        f"Errors of {name} among {among}: {kinds}",
        ("category", "errors", "share", "meaning"),
        tuple(
            (category, f"{count:,}", f"{count / total:.0%}", meanings.get(category, ""))
            for category, count in errors.categories.items()
            if count
        ),
    )


def weak_slices(result: Result, name: str) -> Grid:
    return Grid(
        f"Weak slices of {name}",
        ("rule", "kind", "finding"),
        tuple((one.rule, one.kind, one.finding) for one in result.models[name].weak_slices),
    )


def verdicts(result: Result) -> Grid:
    refitted = any(one.baseline_fits or one.experiment_fits for one in result.hypotheses.values())
    return Grid(
        "Hypotheses" + " (a retrained model counts with its mean over several seeds)" * refitted,
        ("hypothesis", "result", "difference", "verdict"),
        tuple(
            (
                name,
                one.movement,
                digits(one.difference, one.metric, signed=True),
                one.verdict
                + "".join(
                    f", guard on {g.metric} {g.outcome}" for g in one.guards if g.outcome != "held"
                ),
            )
            for name, one in result.hypotheses.items()
        ),
    )


def checks(result: Result) -> Grid:
    rows = tuple((check.code, check.outcome, check.message) for check in result.checks)
    return Grid("Checks", ("check", "outcome", "message"), rows)


def gates(result: Result) -> Grid:
    rows = tuple((gate.rule, gate.outcome, gate.message) for gate in result.gates)
    return Grid("Gates", ("rule", "outcome", "message"), rows)


def columns(result: Result) -> Grid:
    described = result.data.columns if result.data else {}
    rows = tuple((name, c.type, c.role, c.note or "") for name, c in described.items())
    return Grid("Columns", ("column", "type", "role", "note"), rows)
