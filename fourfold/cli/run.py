"""fourfold run"""

from pathlib import Path
from typing import Any

import click

from fourfold.cli.options import config_and_settings, run_options, source_argument, table_options
from fourfold.faults import FourfoldError


@click.command()
@source_argument
@table_options
@run_options
def run(source: str, **options: Any) -> None:
    """Evaluate a config, or a data file with --target.

    \b
    Examples:
      fourfold run configs/flights.yaml
      fourfold run configs/flights.yaml --direct --set threshold=0.3
      fourfold run churn.csv --target Churn
      fourfold run scored.parquet --target label --positive spam --score p_spam
    """
    start(source, **options)


def start(
    source: str | Path,
    *,
    out: Path,
    as_json: bool,
    fresh: bool,
    direct: bool,
    junit: Path | None,
    budget: int | None = None,
    **table: Any,
) -> None:
    """Make a run and show it. Takes the values of `table_options` and `run_options`."""
    from fourfold.flows.launch import Request, head_start

    with head_start(direct) as make_run:
        from fourfold.cli.progress import progress

        config, settings = config_and_settings(source, **table)
        try:
            with progress():
                result = make_run(Request(config, out, settings, fresh, budget))
        except FourfoldError as error:
            if error.run_dir:
                _show(Path(error.run_dir), as_json, junit)
            raise
        _show(Path(result.run_dir), as_json, junit)


def _show(folder: Path, as_json: bool, junit: Path | None) -> None:
    from fourfold.cli.summary import print_run

    if junit:
        from fourfold.gates.junit import junit_xml
        from fourfold.store.runs import read_result

        junit.parent.mkdir(parents=True, exist_ok=True)
        junit.write_bytes(junit_xml(read_result(folder)))
    print_run(folder, as_json)
