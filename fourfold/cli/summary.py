"""One screen about a run."""

import os
from dataclasses import replace
from pathlib import Path

import click

from fourfold.cli.terminal import console, print_grid, say
from fourfold.records.result import Result
from fourfold.report import sentences, tables
from fourfold.store.runs import RESULT, read_result, result_json

STYLES = {"passed": "bold green", "gate_failed": "bold red", "data_refused": "bold red"}


def print_run(folder: Path, as_json: bool) -> None:
    if as_json:
        click.echo((folder / RESULT).read_bytes(), nl=False)
        return
    result, out = read_result(folder), console()
    _print_heading(result)
    if best := result.best:
        print_grid(out, tables.models(result))
        if len(result.models) > 1 or result.models[best].metrics[result.metric or ""].note:
            say(out, sentences.lead(result))
        print_grid(out, tables.confusion(result, best))
        print_grid(out, tables.categories(result, best), most=4)
        print_grid(out, tables.weak_slices(result, best), most=2)
        if result.models[best].slice_search.outcome == "none":
            say(out, "No weak slice was found.")
        print_grid(out, tables.verdicts(result))
        print_grid(out, tables.gates(result))
    # A message's first line is the finding; the report and `fourfold check` add the advice.
    warned = [check for check in result.checks if check.outcome == "warn"]
    warnings = tuple((check.code, check.message.partition("\n")[0]) for check in warned)
    print_grid(out, tables.Grid("Warnings", ("check", "message"), warnings))
    if result.reference and result.best:
        say(out, f"\n{sentences.since_reference(result)}")
    if result.loop:
        say(out, f"\n{result.loop.summary}")
    if result.proposals:
        say(out, "\nWorth testing next (experiments.md has the YAML)", "bold")
        say(out, "\n".join(f" {one.name}: {one.evidence}" for one in result.proposals))
    say(out, f"\nFiles in {_short(folder)}{os.sep}", "bold")
    say(out, "  " + "  ".join(_main_files(folder, result)))


def print_checks(result: Result, as_json: bool) -> None:
    if as_json:
        click.echo(result_json(result), nl=False)
        return
    _print_heading(result)
    out = console()
    print_grid(out, tables.columns(result))
    applied = tuple(check for check in result.checks if check.outcome != "skip")
    print_grid(out, tables.checks(replace(result, checks=applied)))


def _print_heading(result: Result) -> None:
    out = console()
    say(out, f"{result.name}: {result.status.replace('_', ' ')}", STYLES[result.status])
    if result.data:
        say(out, sentences.data(result))


def _main_files(folder: Path, result: Result) -> list[str]:
    tables_of_best = result.models[result.best].errors.files.values() if result.best else ()
    names = [
        "report.html",
        *(f"errors/{result.best}/{stem}.csv" for stem in tables_of_best),
        "experiments.md",
        "improved.yaml",
        "failing_rows.csv",
        RESULT,
    ]
    return [name for name in names if (folder / name).exists()]


def _short(folder: Path) -> Path:
    return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
