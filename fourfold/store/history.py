"""A line about each stored run of a config."""

from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from fourfold.faults import FourfoldError
from fourfold.records.gates import PastRun
from fourfold.store.replacing import replacing
from fourfold.store.runs import RESULT, list_runs, read_result

_INDEX = TypeAdapter(dict[str, PastRun])


def history(out: Path, name: str) -> tuple[PastRun, ...]:
    """The runs, oldest first. One that cannot be opened is listed as `unreadable`.

    An index spares opening every result.json each time. It is safe to delete.
    """
    index = out / ".history" / name
    known, found = _read_index(index), {}
    for folder in list_runs(out, name):
        # Retention may remove a run at any moment.
        with suppress(FileNotFoundError):
            state = (folder / RESULT).stat()
            stamp = f"{folder.name} {state.st_size} {state.st_mtime_ns}"
            found[stamp] = known.get(stamp) or _line(folder)
    # An unreadable run is tried again each time: an upgrade or a permission may mend it.
    readable = {stamp: run for stamp, run in found.items() if run.status != "unreadable"}
    if readable != known:
        with suppress(OSError):
            index.parent.mkdir(exist_ok=True)
            with replacing(index) as draft:
                draft.write_bytes(_INDEX.dump_json(readable))
    return tuple(found.values())


def _read_index(path: Path) -> dict[str, PastRun]:
    try:
        return _INDEX.validate_json(path.read_bytes())
    except (OSError, ValueError):
        return {}


def _line(folder: Path) -> PastRun:
    try:
        result = read_result(folder)
    except (FourfoldError, OSError) as error:
        return PastRun(run_id=folder.name, status="unreadable", reason=str(error))
    if result.run_id != folder.name:
        reason = f"{folder} is a renamed copy of the run {result.run_id}."
        return PastRun(run_id=folder.name, status="unreadable", reason=reason)
    best = result.models.get(result.best or "")
    return PastRun(
        run_id=result.run_id,
        started=result.started,
        status=result.status,
        reason=result.reason,
        best=result.best,
        metric=result.metric,
        value=best.metrics.get(result.metric or "") if best else None,
        target=result.data.target if result.data else None,
        rows=result.data.rows if result.data else None,
    )
