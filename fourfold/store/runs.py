"""Run folders, OUT/NAME/RUN_ID, which appear whole or not at all."""

import json
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from fourfold.faults import ConfigError, FourfoldError
from fourfold.records.result import FORMAT, Result

RESULT = "result.json"
_RESULTS = TypeAdapter(Result)


def result_json(result: Result) -> bytes:
    return _RESULTS.dump_json(result, indent=1) + b"\n"


@contextmanager
def flushing(draft: Path) -> Iterator[None]:
    """What the folder holds so far goes to the disk meanwhile, so that `commit` waits for less."""
    with ThreadPoolExecutor(1) as pool:
        flushed = pool.map(_flush, list(draft.rglob("*")))
        yield
        # The system reports a failed write only once.
        list(flushed)


def commit(draft: Path, result: Result) -> Result:
    """Give a finished folder its result.json and its place in the store."""
    (draft / RESULT).write_bytes(result_json(result))
    # Without this, a power cut could leave the new name pointing at empty files.
    for path in [*draft.rglob("*"), draft]:
        _flush(path)
    destination = Path(result.run_dir)
    destination.parent.mkdir(exist_ok=True)
    draft.rename(destination)
    _flush(destination.parent)
    return result


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def list_runs(out: Path, name: str) -> list[Path]:
    """The folders of one config's runs, oldest first."""
    return sorted(path.parent for path in (out / name).glob(f"[0-9]*/{RESULT}"))


def read_result(folder: str | os.PathLike[str]) -> Result:
    """Open a stored run, wherever its folder has been moved."""
    path = Path(folder).absolute() / RESULT
    if not path.is_file():
        raise ConfigError(f"{folder} is not a run: it has no {RESULT}.")
    try:
        content = json.loads(path.read_bytes())
        if content["format"] > FORMAT:
            raise FourfoldError(f"{path} was written by a newer fourfold. Upgrade to open it.")
        return replace(_RESULTS.validate_python(content), run_dir=str(path.parent))
    except (ValidationError, ValueError, KeyError, TypeError) as error:
        raise FourfoldError(f"{path} is damaged: {str(error).splitlines()[0]}") from None
