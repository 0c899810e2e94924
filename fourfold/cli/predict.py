"""fourfold predict"""

import json
from pathlib import Path

import click

from fourfold.cli.options import PATH, json_option, out_option, set_option


@click.command()
@click.argument("run")
@click.argument("data")
@click.option("--model", metavar="NAME", help="The model to use. Default: the run's best.")
@click.option("--to", type=PATH, help="A .csv or .parquet file. Default: DATA's stem.scored.csv.")
@set_option
@out_option
@json_option
def predict(
    run: str,
    data: str,
    model: str | None,
    to: Path | None,
    pairs: tuple[str, ...],
    out: Path,
    as_json: bool,
) -> None:
    """Score new rows with a stored run's model and threshold.

    RUN is a run folder, a run id or its beginning, latest, reference, a config or a name.

    \b
    Examples:
      fourfold predict reference today.csv
      fourfold predict latest today.parquet --model linear --to scored.parquet
      fourfold predict late-flights old.csv --set data.encoding=cp949
    """
    from fourfold.cli.saving import check_destination
    from fourfold.cli.terminal import console, say
    from fourfold.config.reading import parse_settings
    from fourfold.faults import ConfigError
    from fourfold.store.lookup import find_run
    from fourfold.store.new_rows import score_new_rows, write_batches
    from fourfold.store.runs import read_result

    result = read_result(find_run(run, out))
    model = model or result.best or ""
    if to is None:
        to = Path(f"{Path(data).stem.strip('*?.') or 'rows'}.scored.csv")
        if to.exists():
            raise ConfigError(f"{to} exists. To replace it, add --to {to}.")
    check_destination(to, "--to")
    batches, inputs = score_new_rows(result, model, data, parse_settings(pairs))
    check_destination(to, "--to", inputs)
    rows = write_batches(batches, to)
    if result.status == "gate_failed":
        click.echo(f"Warning: the run {result.run_id} failed a gate.", err=True)
    threshold = result.models[model].threshold
    if as_json:
        done = {"run_id": result.run_id, "model": model, "threshold": threshold}
        click.echo(json.dumps(done | {"rows": rows, "path": str(to.absolute())}, indent=1))
        return
    at = "" if threshold is None else f" at threshold {threshold:.4g}"
    source = f"{model} of {result.name}/{result.run_id}"
    say(console(), f"Scored {rows:,} rows with {source}{at}: {to}")
