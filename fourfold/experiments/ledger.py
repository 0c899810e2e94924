"""What was tried on which data, across runs.

Each run has one JSON file in OUT/.ledger, which appears whole, is never changed, and outlives the
run's folder. So two runs at once need no lock.
"""

import logging
import os
import secrets
from collections.abc import Container, Iterable
from dataclasses import dataclass, field, fields
from pathlib import Path

import xxhash
from pydantic import TypeAdapter, ValidationError

from fourfold.faults import FourfoldError
from fourfold.records.experiments import Change, Screened, Verdict
from fourfold.records.performance import Estimate
from fourfold.records.result import Result
from fourfold.store.runs import RESULT, read_result

FOLDER = ".ledger"
log = logging.getLogger("fourfold.ledger")


@dataclass(frozen=True, kw_only=True)
class Tried:
    model: str
    statement: str
    changes: tuple[Change, ...]
    description: str
    metric: str
    baseline: float | None
    experiment: float | None
    difference: Estimate
    verdict: Verdict
    exploratory: bool
    fingerprint: str


@dataclass(frozen=True, kw_only=True)
class Entry:
    format: int = 1
    name: str
    run_id: str
    started: str
    source: str = ""
    data: str = ""
    """The digest of the data."""
    target: str = ""
    test_set: str = ""
    """Empty if the run stopped before any model met the test rows."""
    test_rows: int = 0
    hypotheses: dict[str, Tried] = field(default_factory=dict)
    screened: tuple[Screened, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Consultations:
    """How often one set of test rows has been looked at."""

    test_set: str
    source: str
    target: str
    rows: int
    runs: int
    verdicts: int
    different: int
    """The verdicts, not counting the same change to the same model again."""


_ENTRIES = TypeAdapter(Entry)


def name_test_set(data: str, target: str, is_test: memoryview) -> str:
    """Equal for the same judged rows of the data with this digest. `is_test` has a byte a row."""
    digest = xxhash.xxh3_64(f"{data}\n{target}".encode())
    digest.update(is_test)
    return digest.hexdigest()[:10]


def record(out: Path, result: Result) -> None:
    """Enter a published run, and any that was killed between its publishing and its entry."""
    _write(out / FOLDER, _entry(result))
    for entry in _unentered(out, _entered(out)):
        _write(out / FOLDER, entry)


def entries(out: Path) -> list[Entry]:
    """Every run of the store, oldest first. Reading writes nothing."""
    entered = _entered(out)
    return sorted([*entered.values(), *_unentered(out, entered)], key=lambda entry: entry.run_id)


def refuted(out: Path, data: str, target: str) -> set[str]:
    """The fingerprints of the changes that were refuted on the data with this digest."""
    return {
        tried.fingerprint
        for entry in entries(out)
        if (entry.data, entry.target) == (data, target)
        for tried in entry.hypotheses.values()
        if tried.verdict == "refuted"
    }


def consultations(runs: Iterable[Entry]) -> list[Consultations]:
    by_set: dict[str, list[Entry]] = {}
    for entry in runs:
        if entry.test_set:
            by_set.setdefault(entry.test_set, []).append(entry)
    return [_counted(group) for group in by_set.values()]


def _counted(runs: list[Entry]) -> Consultations:
    tried = [one for entry in runs for one in entry.hypotheses.values()]
    return Consultations(
        test_set=runs[-1].test_set,
        source=runs[-1].source,
        target=runs[-1].target,
        rows=runs[-1].test_rows,
        runs=len(runs),
        verdicts=len(tried),
        different=len({one.fingerprint for one in tried}),
    )


def _entry(result: Result) -> Entry:
    data, split = result.data, result.split
    if not (data and split):
        return Entry(name=result.name, run_id=result.run_id, started=result.started)
    return Entry(
        name=result.name,
        run_id=result.run_id,
        started=result.started,
        source=data.source,
        data=data.digest,
        target=data.target,
        test_set=result.test_set,
        test_rows=split.rows.get("test", data.rows),
        hypotheses={
            name: Tried(**{f.name: getattr(one, f.name) for f in fields(Tried)})
            for name, one in result.hypotheses.items()
        },
        screened=result.screened,
    )


def _entered(out: Path) -> dict[str, Entry]:
    found = {}
    for path in (out / FOLDER).glob("*.json"):
        try:
            found[path.stem] = _ENTRIES.validate_json(path.read_bytes())
        except ValidationError:
            log.warning("%s is damaged, and is rebuilt if its run is still stored.", path)
    return found


def _unentered(out: Path, entered: Container[str]) -> list[Entry]:
    found = []
    for path in out.glob(f"[!.]*/[0-9]*/{RESULT}"):
        if path.parent.name not in entered:
            try:
                found.append(_entry(read_result(path.parent)))
            except (FourfoldError, FileNotFoundError):
                # A damaged or just deleted run is no reason to stop another.
                continue
    return found


def _write(folder: Path, entry: Entry) -> None:
    folder.mkdir(exist_ok=True)
    draft = folder / f"{entry.run_id}.{secrets.token_hex(4)}.draft"
    with draft.open("wb") as file:
        file.write(_ENTRIES.dump_json(entry, indent=1) + b"\n")
        file.flush()
        os.fsync(file.fileno())
    draft.replace(folder / f"{entry.run_id}.json")
