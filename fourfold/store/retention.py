"""Removes old runs, for a config that asks for it."""

import shutil
from pathlib import Path

from fourfold.config.gates import Retention
from fourfold.store.history import history
from fourfold.store.reference import claimed_ids, reference_id, store_lock


def apply_retention(
    out: Path, name: str, retention: Retention | None, keep: str | None = None
) -> None:
    """Keep the latest runs, the reference, and whatever a run at work depends on.

    `keep` is the run that has just ended, which others that started later may have overtaken.
    """
    if retention is None:
        return
    with store_lock(out):
        runs = [run.run_id for run in history(out, name) if run.status != "unreadable"]
        spared = {keep, reference_id(out, name), *claimed_ids(out)}
        for run_id in runs[: -retention.runs]:
            folder = out / name / run_id
            if run_id not in spared and not folder.is_symlink():
                # Moved first, so that it vanishes whole. The next run sweeps what a crash leaves.
                shutil.rmtree(folder.rename(out / ".work" / run_id), ignore_errors=True)
