"""Two stored runs side by side, from their files alone."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fourfold.analysis.mistakes import is_wrong
from fourfold.config.reading import read_config
from fourfold.faults import ConfigError, FourfoldError, suggestion
from fourfold.gates.comparable import is_rewritten, other_target
from fourfold.gates.matching import NEEDS_ID
from fourfold.gates.overlap import find_overlap
from fourfold.gates.profile import PROFILE
from fourfold.gates.stored import Stored
from fourfold.metrics.paired import paired
from fourfold.metrics.predictions import Array
from fourfold.metrics.registry import MetricSet
from fourfold.records.performance import Comparison
from fourfold.records.result import Result
from fourfold.stats.unpaired import unpaired

_FLIPS = ("broken", "fixed", "still_wrong")


@dataclass(frozen=True, kw_only=True)
class Side:
    name: str
    run_id: str
    model: str


@dataclass(frozen=True, kw_only=True)
class TwoRuns:
    """Every difference is b - a."""

    a: Side
    b: Side
    metric: str
    outcome: dict[str, Comparison]
    """Each run's own figures, on its own test rows."""
    paired: dict[str, Comparison]
    """On the rows that both runs judged."""
    rows: int
    relabelled: int
    """Rows left out of the pairing, since their label changed."""
    fixed: int
    """Rows that were wrong in `a` and are right in `b`."""
    broken: int
    note: str | None = None


def compare_runs(a: Result, b: Result, model: str | None = None) -> tuple[TwoRuns, pl.DataFrame]:
    """The differences, and the rows that flipped. With no `model`, each run's best."""
    first, second = _opened(a, model), _opened(b, model)
    if changed := other_target(a, b):
        raise ConfigError(f"The runs are not comparable: in {a.run_id}, {changed}.")
    assert a.best and b.best and b.metric and first.profile and second.profile
    old, new = model or a.best, model or b.best
    trained = "supplied" not in (a.models[old].kind, b.models[new].kind)
    overlap = find_overlap(
        first.keyed, first.judged(old), second.keyed, second.judged(new), trained
    )
    before, after = overlap.before, overlap.after

    meanings = first.profile.definitions, second.profile.definitions
    shared = [
        metric
        for metric in MetricSet.of(read_config(second.folder / "config.yaml"))
        if metric.name in a.models[old].metrics.keys() & b.models[new].metrics.keys()
        and meanings[0].get(metric.name) == meanings[1].get(metric.name)
        and not (is_rewritten(metric, first, old) or is_rewritten(metric, second, new))
    ]
    tolerance = a.models[old].errors.tolerance
    was_wrong, now_wrong = is_wrong(before, tolerance), is_wrong(after, tolerance)
    flipped = (
        was_wrong != now_wrong
        if after.task != "multiclass"
        else before.prediction != after.prediction
    )
    comparison = TwoRuns(
        a=Side(name=a.name, run_id=a.run_id, model=old),
        b=Side(name=b.name, run_id=b.run_id, model=new),
        metric=b.metric,
        outcome={
            m.name: unpaired(m.name, a.models[old].metrics[m.name], b.models[new].metrics[m.name])
            for m in shared
        },
        paired={m.name: paired(before, after, m) for m in shared if len(after)},
        rows=len(after),
        relabelled=overlap.relabelled,
        fixed=int(np.count_nonzero(was_wrong & ~now_wrong)),
        broken=int(np.count_nonzero(~was_wrong & now_wrong)),
        note=_note(first, second, len(after), tolerance),
    )
    flip = np.select([~was_wrong, ~now_wrong, now_wrong], range(len(_FLIPS)))[flipped]
    lines = _lines(first, old, overlap.there[flipped]), _lines(second, new, overlap.here[flipped])
    return comparison, _flips(flip, *lines, b)


def _opened(result: Result, model: str | None) -> Stored:
    if result.status == "data_refused":
        raise ConfigError(f"The run {result.run_id} has no results, as its data was refused.")
    if model is not None and model not in result.models:
        hint = suggestion(model, result.models)
        raise ConfigError(f'The run {result.run_id} has no model "{model}". {hint}')
    if (stored := Stored.of(result)).profile is None:
        raise FourfoldError(f"{stored.folder / PROFILE} is missing or damaged.")
    return stored


def _note(first: Stored, second: Stored, rows: int, tolerance: float | None) -> str | None:
    namings = [run.profile.naming for run in (first, second) if run.profile]
    if not rows:
        advice = "" if all(naming.by_id for naming in namings) else f" {NEEDS_ID}"
        return f"No test row is known to be in both runs.{advice}"
    notes = ["The paired rows are a sample."] * any(naming.sampled for naming in namings)
    if tolerance is not None:
        notes.append(
            f"A row is wrong when it misses by over {tolerance:.4g}, the first run's tolerance."
        )
    return " ".join(notes) or None


def _lines(run: Stored, model: str, places: Array) -> pl.DataFrame:
    """The stored lines of these judged rows, in this order, without the scores by class."""
    rows = run.keyed.judged["row"].gather(places)
    by_class = [f"score.{name}" for name in run.result.classes if run.result.task == "multiclass"]
    lines = run.lines(model, rows, ~pl.selectors.by_name("row", *by_class, require_all=False))
    return lines[lines["row"].search_sorted(rows)]


def _flips(flip: Array, before: pl.DataFrame, after: pl.DataFrame, result: Result) -> pl.DataFrame:
    """The broken rows first. The id is the last column of a run's predictions, if it has one."""
    assert result.data
    columns = {"flip": pl.Series(_FLIPS).gather(flip), "label": after["label"]}
    for name in ("row", "score", "prediction"):
        columns |= {f"{name}_a": before[name], f"{name}_b": after[name]}
    for name, column in result.data.columns.items():
        if column.role == "id":
            columns[f"input.{name}" if name in columns else name] = after.to_series(-1)
    frame = pl.DataFrame(columns)
    return frame[np.argsort(flip, kind="stable")]
