"""experiments.md: every hypothesis, whether it held or not, and what to try next."""

import re
from collections.abc import Iterator, Sequence
from urllib.parse import quote

from fourfold.experiments.effects import gain
from fourfold.records.digits import digits
from fourfold.records.experiments import (
    ChangedRows,
    Effect,
    Experiment,
    Experiments,
    Loop,
    Proposal,
    RowSet,
    Screened,
)
from fourfold.records.performance import Counts

FILE = "experiments.md"
_MARKUP = re.compile(r"[\\`*\[\]|#~&$@]|<(?![ =])|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
"""An underscore inside a word means nothing to Markdown, and roc_auc reads better bare."""
_SMALLEST_P = 0.001
_MOST_LISTED = 5


def as_text(text: str) -> str:
    """Text that Markdown shows as it is written, anywhere but at the start of a line."""
    line = "".join(c if c.isprintable() else " " for c in text)
    return _MARKUP.sub(r"\\\g<0>", line)


def notebook(name: str, metric: str, found: Experiments) -> str:
    blocks = [f"# Experiments of {as_text(name)}"]
    if found.hypotheses:
        rows = [(key, one.description, one.summary) for key, one in found.hypotheses.items()]
        blocks.append(_table(("Hypothesis", "Changed factor", "Result"), rows))
    elif found.loop is None:
        blocks.append("The config declares no hypothesis.")
    if found.loop:
        blocks += _loop(found.loop, found.screened, metric)
    for key, one in found.hypotheses.items():
        blocks += [f"## {as_text(key)}: {one.verdict}", "\n".join(_experiment(one))]
    return "\n\n".join([*blocks, *_proposals(found.proposals, found.loop)]) + "\n"


def _table(header: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> str:
    lines = [header, ("---",) * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(as_text, line))} |" for line in lines)


def _item(label: str, text: str) -> str:
    return f"- **{label}:** {as_text(text)}"


def _experiment(one: Experiment) -> Iterator[str]:
    before = _side(one.metric, one.baseline, one.baseline_fits, one.baseline_counts)
    after = _side(one.metric, one.experiment, one.experiment_fits, one.counts)
    together = " The verdict is on these steps together." * (len(one.changes) > 1)
    yield _item("Baseline", f"{one.model} on {one.rows:,} rows. {before}")
    yield _item("Hypothesis", one.statement or f"The change improves {one.metric}.")
    yield _item("Changed factor", f"{one.description}.{together}")
    yield _item("With the change", after)
    yield _item("Result", f"{_difference(one)}{_p_values(one)}.")
    for guard in one.guards:
        allowed = digits(guard.allowed, guard.metric)
        yield _item("Guard", f"{_difference(guard)}; it may worsen by {allowed}: {guard.outcome}.")
    worse = "; ".join(_in_exchange(effect) for effect in one.worsened)
    yield _item("Worse in exchange", f"{worse or 'none of the main metrics'}.")
    yield _item("Verdict", f"{one.verdict}. {one.reason}")
    yield from _error_analysis(one.changed_rows)


def _side(metric: str, value: float | None, fits: tuple[float, ...], counts: Counts | None) -> str:
    cells = [f"{digits(n)} {cell.upper()}" for cell, n in vars(counts).items()] if counts else []
    if not fits:
        return ", ".join([f"{metric} {digits(value, metric)}", *cells]) + "."
    least, most, declared = (digits(one, metric) for one in (min(fits), max(fits), fits[0]))
    return (
        f"{metric} {digits(value, metric)}, the mean over {len(fits)} seeds ({least} to {most}). "
        f"The declared seed gives {', '.join([declared, *cells])}."
    )


def _difference(found: Effect) -> str:
    difference = digits(found.difference, found.metric, signed=True)
    return f"{found.movement}, a difference of {difference}"


def _p_values(one: Experiment) -> str:
    if one.p_value is None or one.adjusted_p_value is None:
        return ""
    raw, adjusted = (
        f"below {_SMALLEST_P}" if p < _SMALLEST_P else f"{p:.2g}"
        for p in (one.p_value, one.adjusted_p_value)
    )
    return f", p {raw}" + (f", or {adjusted} by Holm's method" if adjusted != raw else "")


def _in_exchange(found: Effect) -> str:
    high = gain(found).high
    return found.movement + ("" if high is not None and high < 0 else " (could be chance)")


def _error_analysis(rows: ChangedRows) -> Iterator[str]:
    among = f"all {rows.rows:,} rows" if rows.split == "all" else f"{rows.rows:,} {rows.split} rows"
    yield _item("Error analysis", f"among {among},")
    for label, part in (("fixed", rows.fixed), ("newly broken", rows.broken)):
        yield f"  - [{part.count:,} {label}]({quote(part.file)}){as_text(_kinds(part))}"


def _kinds(part: RowSet) -> str:
    def listed(counts: dict[str, int]) -> str:
        return ", ".join(f"{name} ({n:,})" for name, n in list(counts.items())[:_MOST_LISTED])

    text = f": {listed(part.categories)}." if part.categories else ""
    return text + (f" In weak slices: {listed(part.slices)}." if part.slices else "")


def _loop(loop: Loop, screened: tuple[Screened, ...], metric: str) -> list[str]:
    rows_used = "the rows that also judge" if loop.exploratory else "the validation rows"
    why = "its budget was spent" if loop.stopped == "budget" else "no idea was left to try"
    start = f"{metric} {digits(loop.validation, metric)} on {rows_used}"
    text = as_text(f"{loop.summary} It started from {start}, and stopped because {why}.")
    text += f" The improved config is [{loop.config}]({loop.config})." if loop.config else ""
    rows = [
        (
            one.name,
            one.description,
            one.after[-1] if one.after else loop.model,
            digits(one.validation, metric),
            digits(one.difference, metric, signed=True),
            "kept" if one.kept else "promising" if one.promising else "set aside",
        )
        for one in screened
    ]
    header = ("Screened", "Change", "On top of", metric, "Difference", "Outcome")
    return ["## The loop", text, *([_table(header, rows)] if rows else [])]


def _proposals(proposals: tuple[Proposal, ...], loop: Loop | None) -> list[str]:
    if not proposals:
        return ["## Next hypotheses", "The evidence suggests nothing that has not been tried."]
    entries = "".join(one.yaml for one in proposals)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`*", entries))))
    return [
        "## Next hypotheses",
        "\n".join(_item(as_text(one.name), one.evidence) for one in proposals),
        f"Add them to {(loop and loop.config) or 'the config'}:",
        f"{fence}yaml\nhypotheses:\n{entries}{fence}",
    ]
