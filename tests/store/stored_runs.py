"""Run folders that hold only a result.json."""

from fourfold.records.result import Result
from fourfold.store.runs import RESULT, result_json


def a_result(run_id, status="passed", name="orders", **fields):
    started = "2024-01-01T00:00:00+00:00"
    return Result(
        name=name, run_id=run_id, run_dir="", started=started, version="0", status=status, **fields
    )


def store_runs(out, *statuses, name="orders", first=1):
    """Runs with the ids 101, 102 and so on."""
    folders = []
    for number, status in enumerate(statuses, 100 + first):
        (folder := out / name / str(number)).mkdir(parents=True)
        (folder / RESULT).write_bytes(result_json(a_result(folder.name, status, name)))
        folders.append(folder)
    return folders
