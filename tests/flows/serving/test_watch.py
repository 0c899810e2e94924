import os
import sys
import time

import pytest

from fourfold.config.data import DataConfig
from fourfold.faults import FourfoldError
from fourfold.flows.serving import settling, watch
from tests.flows.serving.processes import until


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(settling, "QUIET_SECONDS", 0.2)
    monkeypatch.setattr(watch, "LOOK_SECONDS", 0.02)


@pytest.fixture
def parts(tmp_path):
    (tmp_path / "1.csv").write_text("y,p\n1,0.5\n")
    return DataConfig(path=str(tmp_path), target="y")


def test_only_new_content_gives_a_new_digest(tmp_path, parts):
    watching = watch.Watch(parts, 1)
    first = until(lambda: watching.digest)
    watching.digest = None
    (tmp_path / "1.csv").touch()
    assert until(lambda: watching.digest) == first

    stamp = (tmp_path / "1.csv").stat()
    (tmp_path / "1.csv").write_text("y,p\n0,0.5\n")
    os.utime(tmp_path / "1.csv", ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    until(lambda: watching.digest not in (None, first))

    (tmp_path / "1.csv").unlink()
    assert "has no file" in until(lambda: watching.problem)
    (tmp_path / "2.csv").write_text("y,p\n1,0.5\n")
    assert until(lambda: watching.digest) == first
    watching.stop()


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells how a file is open.")
def test_a_stalled_writer_keeps_a_file_unsettled_and_a_reader_does_not(tmp_path, parts):
    files = settling.Files(parts)
    with (tmp_path / "1.csv").open("a"):
        time.sleep(0.3)
        assert not files.settled()
    with (tmp_path / "1.csv").open():
        assert files.settled()


def test_data_that_never_settles_fails_the_run(parts, monkeypatch):
    monkeypatch.setattr(settling, "QUIET_SECONDS", 1000)
    monkeypatch.setattr(settling, "MOST_WAIT_SECONDS", 0)
    with pytest.raises(FourfoldError, match="has not stopped changing"):
        settling.wait_until_settled(parts)
