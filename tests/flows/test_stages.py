import threading

import pytest

from fourfold.faults import ConfigError, DataError, PassingError
from fourfold.flows import stages as module
from fourfold.flows.stages import Stages, direct_stages


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(module, "RETRY_DELAYS", (0, 0, 0))


def failing(errors):
    def task():
        if errors:
            raise errors.pop()
        return "done"

    return task


def test_passing_faults_are_retried():
    with direct_stages() as stages:
        assert stages.run("load", failing([OSError("disk"), PassingError("busy")])) == "done"


def test_retries_come_to_an_end():
    errors = [OSError()] * 9
    with direct_stages() as stages, pytest.raises(OSError):
        stages.run("load", failing(errors))
    assert len(errors) == 5


@pytest.mark.parametrize("kind", [DataError, ConfigError, KeyError, PermissionError])
def test_lasting_faults_are_not(kind):
    with direct_stages() as stages, pytest.raises(kind):
        stages.run("load", failing([kind()]))


def test_tasks_run_side_by_side(monkeypatch):
    monkeypatch.setattr(module, "cpu_count", lambda: 2)
    both = threading.Barrier(2, timeout=20)
    with direct_stages() as stages:
        assert sorted(stages.each("train", both.wait, {"a": (), "b": ()}).values()) == [0, 1]


@pytest.mark.parametrize(
    ("cores", "tasks", "threads"), [(2, 4, 1), (16, 4, 4), (8, 3, 2), (4, 0, 4)]
)
def test_cores_are_shared_out(cores, tasks, threads):
    assert Stages(None, None, cores).threads(tasks) == threads
