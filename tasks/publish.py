"""Write the run folder."""

import shutil
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from tempfile import mkdtemp

import polars as pl

from fourfold.config.reading import config_yaml
from fourfold.config.root import Config
from fourfold.data.export import write_csv
from fourfold.data.table import Table
from fourfold.experiments import ledger
from fourfold.metrics.registry import MetricSet
from fourfold.records.result import ModelResult, Result, Stage
from fourfold.report.figures import Figures, read_figures
from fourfold.report.page import write_report
from fourfold.store import codec, runs
from fourfold.store.history import history
from fourfold.store.retention import apply_retention
from fourfold.store.workspace import Workspace
from fourfold.tasks.bundles import Checked, Concluded, Evaluated


def publish(
    work: Workspace, run: Evaluated, concluded: Concluded, stages: dict[str, Stage]
) -> Result:
    config, ranking, failure = run.config, run.ranking, concluded.gating.gate_failure
    result = replace(
        _outline(work, config, run.rows.table.get(), stages),
        **vars(concluded.experiments),
        **vars(concluded.gating),
        status="gate_failed" if failure else "passed",
        reason=failure,
        metric=config.metric,
        higher_is_better=MetricSet.of(config).get(config.metric).higher_is_better,
        best=ranking.best,
        best_note=ranking.note,
        baseline=config.baseline,
        as_good=ranking.as_good,
        split=run.rows.split.get().summary(),
        checks=run.checks,
        models={
            name: ModelResult(
                kind=spec.kind,
                against_baseline=ranking.against_baseline.get(name),
                notes=run.notes.get(name, ()),
                **vars(run.aggregates[name].get().performance),
                **vars(run.diagnoses[name].get()),
            )
            for name, spec in config.models.items()
        },
    )
    draft = _draft(work)
    _write_models(run, draft)
    for handle in concluded.attached:
        shutil.copytree(handle.files, draft, dirs_exist_ok=True)
    with runs.flushing(draft):
        shown = (config, run.exports, run.diagnoses, ranking.best)
        figures = work.cache.get(
            "figures", shown, lambda _: read_figures(result, draft, config.report.examples)
        )
        _write_page(work, draft, result, config, figures.get())
    return runs.commit(draft, result)


def describe_data(work: Workspace, data: Checked, stages: dict[str, Stage]) -> Result:
    return replace(
        _outline(work, data.config, data.table.get() if data.table else None, stages),
        status="data_refused" if data.refusal else "passed",
        reason=data.refusal,
        split=data.split.get().summary() if data.split else None,
        checks=data.checks,
    )


def publish_refusal(work: Workspace, data: Checked, stages: dict[str, Stage]) -> Result:
    draft = _draft(work)
    if data.validation and (failing := data.validation.get().failing).height:
        write_csv(failing, draft / "failing_rows.csv")
    result = describe_data(work, data, stages)
    _write_page(work, draft, result, data.config, {})
    return runs.commit(draft, result)


def tidy(out: Path, config: Config, result: Result) -> None:
    """Apart from publishing, so that a retry of this does not publish twice."""
    ledger.record(out, result)
    apply_retention(out, config.name, config.retention, result.run_id)


def _outline(
    work: Workspace, config: Config, table: Table | None, stages: dict[str, Stage]
) -> Result:
    result = Result(
        name=config.name,
        run_id=work.run_id,
        run_dir=str(work.out / config.name / work.run_id),
        started=work.started.isoformat(timespec="seconds"),
        version=version("fourfold"),
        status="passed",
        stages=stages,
    )
    if table is None:
        return result
    return replace(
        result,
        task=table.task,
        classes=table.classes,
        positive=table.classes[1] if table.task == "binary" else None,
        data=table.summary(),
    )


def _draft(work: Workspace) -> Path:
    (draft := Path(mkdtemp(dir=work.scratch)) / "run").mkdir()
    return draft


def _write_models(run: Evaluated, draft: Path) -> None:
    metrics = []
    for name in run.config.models:
        aggregate = run.aggregates[name].get()
        metrics.append(aggregate.long.select(pl.lit(name).alias("model"), pl.all()))
        shutil.copytree(run.diagnoses[name].files, draft / "errors" / name)
        if name in run.trained:
            saved = codec.saved_in(run.trained[name].folder)
            shutil.copytree(saved, draft / "models" / name, ignore=shutil.ignore_patterns("folds"))
    pl.concat(metrics).write_parquet(draft / "metrics.parquet")


def _write_page(
    work: Workspace, draft: Path, result: Result, config: Config, figures: dict[str, Figures]
) -> None:
    (draft / "config.yaml").write_text(config_yaml(config), encoding="utf-8")
    write_report(result, config, draft, history(work.out, config.name), figures)
