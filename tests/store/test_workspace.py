import pytest

from fourfold.faults import ConfigError
from fourfold.store.workspace import open_workspace


def test_what_a_dead_run_left_is_swept_and_a_living_run_is_left_alone(tmp_path):
    with open_workspace(tmp_path) as living:
        (dead := living.scratch.with_name("20200101-000000-000abcd")).mkdir()
        with open_workspace(tmp_path):
            assert living.scratch.exists()
            assert not dead.exists()
    assert not living.scratch.exists()


def test_a_fresh_run_neither_reads_nor_fills_the_cache(tmp_path):
    with open_workspace(tmp_path) as work:
        work.cache.get("stage", 1, lambda _: "old")
    with open_workspace(tmp_path, fresh=True) as work:
        assert work.cache.get("stage", 1, lambda _: "new").get() == "new"
    with open_workspace(tmp_path) as work:
        assert work.cache.get("stage", 1, lambda _: "newer").get() == "old"


def test_a_store_that_is_a_file_is_a_wrong_call(tmp_path):
    (tmp_path / "runs").touch()
    with pytest.raises(ConfigError, match="--out"), open_workspace(tmp_path / "runs"):
        pass
