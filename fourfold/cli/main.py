"""The command's entry point: its subcommands, and how faults become exit statuses."""

import gc
import os
import signal
import sys
import warnings
from importlib import import_module
from typing import NoReturn

import click

from fourfold.faults import FourfoldError

COMMANDS = (
    "demo", "run", "init", "check", "loop", "ledger", "serve", "trigger", "history", "show",
    "compare", "accept", "predict", "schema",
)  # fmt: skip
"""Each is a click command of that name, in a module of that name that imports little at its top."""
RARE_FULL_COLLECTIONS = (700, 10, 1000)
"""By default, a fifth of the time of imports goes into searching old modules for garbage."""
LEAN_LIBRARIES = {
    # NumPy's idle threads spin for two to this power of cycles: by default, a tenth of a second.
    "OPENBLAS_THREAD_TIMEOUT": "18",
    # Looking for them reads the metadata of every installed package.
    "PYDANTIC_DISABLE_PLUGINS": "1",
}
INTERRUPTED = 128 + signal.SIGINT


@click.group(context_settings={"help_option_names": ("-h", "--help")})
@click.version_option(package_name="fourfold")
def fourfold() -> None:
    """How good a model is, where it is wrong, and whether a change really helped.

    \b
    Examples:
      fourfold demo
      fourfold run churn.csv --target Churn
      fourfold run scored.csv --target label --score p
      fourfold init churn.csv --target Churn && fourfold run churn.yaml

    \b
    Exit status: 0 done, 1 a gate failed, 2 wrong call or config, 3 data refused, 4 anything else.
    Completion:  eval "$(_FOURFOLD_COMPLETE=bash_source fourfold)"   (or zsh_source, fish_source)
    """


for _name in COMMANDS:
    fourfold.add_command(getattr(import_module(f"fourfold.cli.{_name}"), _name))


def exit_status(arguments: list[str] | None = None) -> int:
    """Run the command, and turn whatever goes wrong into a message and a status."""
    try:
        return fourfold.main(arguments, "fourfold", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return 2
    except click.Abort:
        click.echo("Stopped. The next run reuses the stages that finished.", err=True)
        return INTERRUPTED
    except FourfoldError as error:
        click.echo(str(error), err=True)
        return error.exit_status
    except BaseException as error:
        # Not only Exception: a panic inside Polars derives from BaseException.
        if isinstance(error, SystemExit) or os.environ.get("FOURFOLD_DEBUG"):
            raise
        ours = "" if isinstance(error, OSError) else "\nSet FOURFOLD_DEBUG=1 to see where it arose."
        click.echo(f"{type(error).__name__}: {error}{ours}", err=True)
        return FourfoldError.exit_status


def main() -> NoReturn:
    if not os.environ.get("FOURFOLD_DEBUG"):
        # Libraries warn programmers, with lines of source. What users must know is in the checks.
        warnings.simplefilter("ignore")
    gc.set_threshold(*RARE_FULL_COLLECTIONS)
    for name, value in LEAN_LIBRARIES.items():
        os.environ.setdefault(name, value)
    status = exit_status()
    if status == INTERRUPTED:
        # A thread inside a model's native code cannot be stopped, and would hold up the exit.
        sys.stdout.flush()
        os._exit(status)
    # Else the interpreter searches every library's objects for garbage on its way out.
    gc.freeze()
    sys.exit(status)
