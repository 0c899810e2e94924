"""The run that later runs are compared with: the pinned one, else the first that passed."""

from pathlib import Path

from filelock import FileLock

from fourfold.faults import ConfigError, FourfoldError
from fourfold.records.result import Result
from fourfold.store.history import history
from fourfold.store.replacing import replacing
from fourfold.store.runs import read_result

PIN = "reference.txt"
"""Beside a config's runs, it holds the pinned run's id; in a workspace, the id in use."""


def store_lock(out: Path) -> FileLock:
    """Held while workspaces come and go, and while a run is pinned, claimed or removed."""
    return FileLock(out / ".work" / "lock")


def pinned_id(folder: Path) -> str | None:
    try:
        return (folder / PIN).read_text(encoding="utf-8", errors="replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        return None


def reference_id(out: Path, name: str) -> str | None:
    if (pinned := pinned_id(out / name)) is not None:
        return pinned
    return next((run.run_id for run in history(out, name) if run.status == "passed"), None)


def find_reference(out: Path, name: str, scratch: Path | None = None) -> Result | None:
    """Given a run's scratch folder, keeps retention from the reference until that run ends."""
    if scratch is None:
        return _open(out, name, reference_id(out, name))
    with store_lock(out):
        run_id = reference_id(out, name)
        (scratch / PIN).write_text(run_id or "", encoding="utf-8")
    return _open(out, name, run_id)


def claimed_ids(out: Path) -> set[str]:
    """The runs at work, and the references that they use."""
    at_work = [folder for folder in (out / ".work").iterdir() if folder.is_dir()]
    return {folder.name for folder in at_work} | {pinned_id(folder) or "" for folder in at_work}


def pin(folder: Path) -> Result:
    """Make a stored run the reference of the runs beside it."""
    result = read_result(folder)
    runs = Path(result.run_dir).resolve().parent
    if result.status == "data_refused":
        raise ConfigError(
            f"The run {result.run_id} has no results to compare with, as its data was refused. "
            "Accept another, or run again once the data is mended."
        )
    if Path(result.run_dir).resolve() != runs.with_name(result.name) / result.run_id:
        raise ConfigError(
            f"{folder} is not in a store. Move it to OUT/{result.name}/{result.run_id} first."
        )
    with store_lock(runs.parent):
        # Retention may have taken it while we waited.
        read_result(folder)
        with replacing(runs / PIN) as draft:
            draft.write_text(f"{result.run_id}\n", encoding="utf-8")
    return result


def _open(out: Path, name: str, run_id: str | None) -> Result | None:
    if run_id is None:
        return None
    try:
        return read_result(out / name / run_id)
    except FourfoldError as error:
        # Falling back on another run would move the bar without anyone having chosen to.
        raise FourfoldError(
            f"The reference of {name} cannot be opened. {error}\n"
            f"Choose another with `fourfold accept RUN`, or delete {out / name / PIN}."
        ) from None
