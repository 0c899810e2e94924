"""report.html: one file that needs no network."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from markupsafe import Markup

from fourfold.config.root import Config
from fourfold.metrics.registry import MetricSet
from fourfold.records.gates import PastRun
from fourfold.records.performance import Estimate
from fourfold.records.result import Result
from fourfold.report import tables
from fourfold.report.figures import Figures
from fourfold.report.rendering import as_json, render

STATIC = Path(__file__).parent / "static"
SCRIPTS = ("vendor/chart.min.js", "charts.js", "slider.js", "errors.js", "page.js")
TREND_RUNS = 90
FAILING_ROWS, FAILING_COLUMNS = 20, 12


@dataclass(frozen=True)
class Point:
    """One run on the trend chart."""

    started: str
    value: Estimate
    passed: bool


def write_report(
    result: Result,
    config: Config,
    folder: Path,
    past: Sequence[PastRun],
    figures: Mapping[str, Figures],
) -> None:
    """`folder` holds the run's other files; `past` are the config's earlier runs."""
    metrics = MetricSet.of(config) if figures else None
    trend = _trend(result, past)
    script = "\n".join(_static(name) for name in SCRIPTS)
    page = render(
        "page.html",
        result=result,
        figures=figures,
        trend=trend,
        cost=metrics and metrics.cost,
        meanings={metric.name: metric.meaning for metric in metrics or ()},
        failing=_failing(folder) if config.report.examples else None,
        folder=folder,
        data=_script_data(result, config, figures, trend),
        style=Markup(_static("report.css")),
        script=Markup(script),
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    (folder / "report.html").write_text(page, encoding="utf-8", newline="")


def _script_data(
    result: Result, config: Config, figures: Mapping[str, Figures], trend: list[Point]
) -> Markup:
    columns = result.data.columns if result.data else {}
    return as_json(
        {
            "metric": result.metric,
            "trend": trend,
            "models": {
                name: {"shapes": one.shapes, "reliability": result.models[name].reliability}
                for name, one in figures.items()
            },
            "inputCount": len(columns),
            "textColumns": [name for name, column in columns.items() if column.type == "text"],
            "sliceColumns": config.slices,
        }
    )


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
    rows = pl.read_csv(path, n_rows=FAILING_ROWS, infer_schema=False, glob=False)
    rows = rows[:, :FAILING_COLUMNS]
    cells = tuple(tuple(cell or "" for cell in row) for row in rows.rows())
    return tables.Grid("The first failing rows", tuple(rows.columns), cells)


def _static(name: str) -> str:
    return (STATIC / name).read_text(encoding="utf-8")
