"""The work of `fourfold init`: look at the table, ask, and write a first config."""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

from fourfold.checks.codes import check_allow
from fourfold.checks.leak import target_leak
from fourfold.cli.init import OF_CLASSES, OF_NUMBERS
from fourfold.cli.starter_metric import pick_metric
from fourfold.cli.starter_text import starter_text
from fourfold.cli.terminal import printable
from fourfold.config.reading import read_config
from fourfold.config.root import Config
from fourfold.data.load import Wanted, load
from fourfold.data.source import Source, open_source
from fourfold.data.table import Table
from fourfold.faults import ConfigError
from fourfold.phrases import counted
from fourfold.resolve import resolve


def write_starter(settings: dict[str, Any], costly: str | None, output: Path | None) -> None:
    given = read_config(None, settings)
    check_allow(given.checks)
    path = output or Path(f"{given.name}.yaml")
    if path.exists():
        raise _taken(path)
    source = open_source(given.data)
    table = _load(source, {"data.incomplete": "skip"} | settings)
    chosen, reasons = _data_settings(table, given)
    if given.metric:
        if costly:
            raise ConfigError("--costly chooses the metric. Give it or metric, not both.")
    else:
        pick = pick_metric(table, given, _costly(table, costly))
        chosen |= pick.settings
        reasons |= pick.reasons
    chosen = {key: value for key, value in chosen.items() if _is_free(key, given)}
    config = read_config(None, settings | chosen)
    resolve(config, table)
    reasons = {key: reason for key, reason in reasons.items() if key in chosen}
    _create(path, starter_text(config, table, reasons, path))
    for key, reason in reasons.items():
        click.echo(printable(f"{key}: {reason}"))
    click.echo(printable(f"Wrote {path}. Next: fourfold run {shlex.quote(str(path))}"))


def _is_free(key: str, given: Config) -> bool:
    """Whether the user left this key to us. Our data keys already build on theirs."""
    return key.startswith("data.") or key not in given.model_fields_set


def _load(source: Source, settings: dict[str, Any]) -> Table:
    config = read_config(None, settings)
    try:
        return load(source, Wanted.of(config))
    except ConfigError:
        if config.data.positive is not None or config.task == "regression" or not _can_ask():
            raise
        # As a multiclass task, two labels load with no word on which is positive.
        labels = load(source, Wanted(config.data, "multiclass")).classes
        if len(labels) != 2:
            raise
    positive = _ask("Which label is positive, the one to find?", dict.fromkeys(labels, ""))
    return _load(source, settings | {"data.positive": positive})


def _costly(table: Table, given: str | None) -> str | None:
    choices = OF_CLASSES if table.classes else OF_NUMBERS
    if given is not None and given not in choices:
        raise ConfigError(
            f"--costly {given} does not fit a {table.task} task. Choose from {', '.join(choices)}."
        )
    return _ask("Which mistake costs more?", choices) if given is None and _can_ask() else given


def _can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _ask(question: str, choices: dict[str, str]) -> str:
    """Takes a choice's name or its letter. Numbers could be taken for the labels 1 and 2."""
    letters = dict(zip("abc", choices, strict=False))
    click.echo(question)
    for letter, name in letters.items():
        click.echo(printable(f"  {letter}) {': '.join(filter(None, [name, choices[name]]))}"))
    answers = letters | {name.casefold(): name for name in choices}
    valid = click.Choice(list(answers), case_sensitive=False)
    return answers[click.prompt("Your choice", type=valid, show_choices=False)]


def _data_settings(table: Table, given: Config) -> tuple[dict[str, Any], dict[str, str]]:
    """What the table needs in order to run, and why."""
    chosen: dict[str, Any] = {}
    reasons = {}
    if table.task == "binary":
        chosen["data.positive"] = table.classes[1]
    else:
        chosen["task"] = table.task
    if table.skipped:
        chosen["data.incomplete"] = "skip"
        reasons["data.incomplete"] = (
            f"Leaves out {counted(table.skipped, 'row')} with no label or no supplied prediction."
        )
    if (
        any(spec.trains for spec in given.models.values())
        and "target-leak" not in given.checks.allow
    ):
        leak = target_leak(table, tuple(column.name for column in table.having("feature")))
        if leak.outcome == "fail":
            chosen["data.drop"] = [*given.data.drop, *leak.columns]
            reasons["data.drop"] = f"The target is given away by {', '.join(leak.columns)}."
    return chosen, reasons


def _create(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise _taken(path) from None
    except OSError as error:
        raise ConfigError(f"Cannot write {path}: {error.strerror}. Use --output FILE.") from None


def _taken(path: Path) -> ConfigError:
    return ConfigError(f"{path} exists, and was left as it is. Name another with --output FILE.")
