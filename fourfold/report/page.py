"""report.html: one file that needs no network, built from the files of a run folder."""

import base64
import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from fourfold.config.root import Config
from fourfold.metrics.registry import MetricSet
from fourfold.records.gates import PastRun
from fourfold.records.performance import Estimate
from fourfold.records.result import Result
from fourfold.report import tables
from fourfold.report.curves import Curves, curves
from fourfold.report.examples import Examples, examples
from fourfold.report.rendering import render
from fourfold.report.residuals import Residuals, residuals
from fourfold.report.slices import declared_slices

HERE = Path(__file__).parent
SCRIPTS = ("vendor/chart.min.js", "charts.js", "slider.js", "errors.js", "page.js")
MOST_BYTES = 1_400_000
DETAILED_MODELS = 6
TREND_RUNS = 90
FAILING_ROWS = 20


@dataclass(frozen=True)
class Point:
    """One run on the trend chart."""

    started: str
    value: Estimate
    passed: bool


def write_report(result: Result, config: Config, folder: Path, past: Sequence[PastRun]) -> None:
    """`folder` holds the run's other files; `past` are the config's earlier runs."""
    names = _detailed(result)
    metrics = MetricSet.of(config) if names else None
    trend = _trend(result, past)
    script = "\n".join(_static(name) for name in SCRIPTS)
    shapes = {name: _shapes(result, name, folder, config) for name in names}
    body = render(
        "body.html",
        result=result,
        names=names,
        shapes=shapes,
        trend=trend,
        cost=metrics and metrics.cost,
        meanings={metric.name: metric.meaning for metric in metrics or ()},
        slices={name: declared_slices(folder, result, name) for name in names},
        failing=_failing(folder) if config.report.examples else None,
        has_examples=config.report.examples > 0,
        folder=folder,
    )
    charts = {
        name: {"shapes": shapes[name], "reliability": result.models[name].reliability}
        for name in names
    }
    columns = result.data.columns if result.data else {}
    data = _json(
        {
            "metric": result.metric,
            "trend": trend,
            "models": charts,
            "textColumns": [name for name, column in columns.items() if column.type == "text"],
            "sliceColumns": config.slices,
        }
    )
    style = _static("report.css")
    room = MOST_BYTES - len((body + data + script + style).encode())
    page = render(
        "page.html",
        result=result,
        body=Markup(body),
        style=Markup(style),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        data=data,
        examples=_examples(result, names, folder, config.report.examples, room),
    )
    (folder / "report.html").write_text(page, encoding="utf-8", newline="")


def _detailed(result: Result) -> list[str]:
    """The models that get charts and errors, the best first. A dummy has nothing to show."""
    others = [name for name, model in result.models.items() if model.kind != "dummy"]
    first = [name for name in (result.best, result.baseline) if name in others]
    return list(dict.fromkeys([*first, *others] or result.models))[:DETAILED_MODELS]


def _shapes(result: Result, name: str, folder: Path, config: Config) -> Curves | Residuals | None:
    assert result.split
    if result.task == "regression":
        path = folder / "predictions" / f"{name}.parquet"
        return residuals(path, "validation" in result.split.rows, config.report.examples > 0)
    path = folder / "sweeps" / f"{name}.parquet"
    return curves(path, result.models[name]) if path.exists() else None


def _trend(result: Result, past: Sequence[PastRun]) -> list[Point]:
    if not (result.best and result.metric and result.data):
        return []
    alike = [run for run in past if (run.metric, run.target) == (result.metric, result.data.target)]
    points = [Point(run.started, run.value, run.status == "passed") for run in alike if run.value]
    value = result.models[result.best].metrics[result.metric]
    return [*points, Point(result.started, value, result.status == "passed")][-TREND_RUNS:]


def _failing(folder: Path) -> tables.Grid | None:
    if not (path := folder / "failing_rows.csv").exists():
        return None
    rows = pl.read_csv(path, n_rows=FAILING_ROWS, infer_schema=False, glob=False)[:, :12]
    cells = tuple(tuple(cell or "" for cell in row) for row in rows.rows())
    return tables.Grid("The first failing rows", tuple(rows.columns), cells)


def _examples(result: Result, names: list[str], folder: Path, most: int, room: int) -> Markup:
    def shown(name: str, share: int) -> Examples:
        return examples(folder / "errors" / name, result.models[name].errors, most, share)

    # Escapes can make the rows several times their size, so the room is found by trying.
    share = min(room, MOST_BYTES // 2) // max(1, len(names))
    while True:
        text = _json({name: shown(name, share) for name in names if most})
        if len(text.encode()) <= room or share <= 0:
            return text
        share //= 2


def _json(value: object) -> Markup:
    return htmlsafe_json_dumps(
        value, json.dumps, default=vars, ensure_ascii=False, separators=(",", ":")
    )


def _static(name: str) -> str:
    return (HERE / "static" / name).read_text(encoding="utf-8")
