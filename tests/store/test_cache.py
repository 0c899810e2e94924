import json
import os
import pickle
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from fourfold.config.models import ModelSpec
from fourfold.faults import FourfoldError
from fourfold.records.performance import Estimate
from fourfold.store import codec
from fourfold.store.cache import TALLY, Cache


@pytest.fixture
def cache(tmp_path):
    (root := tmp_path / "cache [1]").mkdir()
    return Cache(root, tmp_path)


def test_values_come_back_as_they_went_in(cache):
    frame = pl.DataFrame({"*": [1, None], "b": ["x", "y"]})
    plain = (Estimate(0.1, note="n"), ModelSpec(kind="linear", drop=("a",)), ["dict", {"k": (1,)}])
    array = np.float32([0.7])
    back = cache.get("stage", 1, lambda _: (plain, array, frame, frame.lazy())).get()
    assert back[0] == plain
    np.testing.assert_array_equal(back[1], array, strict=True)
    assert_frame_equal(back[2], frame)
    assert_frame_equal(back[3].collect(), frame)


def test_only_equal_inputs_share_an_entry(cache):
    first = cache.get("load", "a", lambda _: 1)
    other = cache.get("load", "b", lambda _: 2)
    assert cache.get("load", "a", lambda _: 3).get() == 1
    assert cache.get("split", "a", lambda _: 4).get() == 4
    assert not cache.get("train", {"on": first}, lambda _: 5).cached
    assert not cache.get("train", {"on": other}, lambda _: 6).cached
    assert cache.get("train", {"on": pickle.loads(pickle.dumps(first))}, lambda _: 7).get() == 5


@pytest.mark.parametrize("name", ["0.npy", "value.json", "manifest.json", "files/table.csv"])
@pytest.mark.parametrize("damage", [lambda p: p.unlink(), lambda p: p.write_bytes(b"\xff" * 9)])
def test_a_damaged_entry_is_made_again(cache, name, damage):
    def make(folder):
        (folder / "table.csv").write_text("a")
        return np.arange(3)

    damage(cache.get("stage", 1, make).folder / name)
    again = cache.get("stage", 1, make)
    assert not again.cached
    assert again.get().tolist() == [0, 1, 2]
    assert (again.files / "table.csv").read_text() == "a"


def test_a_stage_that_fails_leaves_no_entry(cache):
    with pytest.raises(ZeroDivisionError):
        cache.get("stage", 1, lambda _: 1 / 0)
    assert not cache.get("stage", 1, lambda _: 1).cached


def test_work_that_is_asked_for_twice_at_once_is_done_once(cache):
    with ThreadPoolExecutor(4) as pool:
        handles = pool.map(lambda _: cache.get("stage", 1, lambda _: time.sleep(0.05)), range(4))
    assert sorted(handle.cached for handle in handles) == [False, True, True, True]


def test_trimming_removes_the_oldest_but_nothing_in_use(cache):
    handles = [cache.get("stage", n, lambda _: np.zeros(10_000, np.uint8)) for n in range(4)]
    for used, handle in enumerate(handles):
        os.utime(handle.folder, (used, used))
    cache.trim(35_000, in_use_since=100)
    assert [handle.folder.exists() for handle in handles] == [False, True, True, True]
    cache.trim(0, in_use_since=2)
    assert [handle.folder.exists() for handle in handles] == [False, False, True, True]


@pytest.mark.parametrize(
    "damage", [lambda p: None, lambda p: p.unlink(), lambda p: p.write_text("?")]
)
def test_entries_made_since_the_last_trimming_count(cache, damage):
    cache.trim(25_000, in_use_since=0)
    damage(cache.root / TALLY)
    handles = [cache.get("stage", n, lambda _: np.zeros(10_000, np.uint8)) for n in range(3)]
    cache.trim(25_000, in_use_since=float("inf"))
    assert sum(handle.folder.exists() for handle in handles) == 2


@pytest.mark.parametrize("name", ["pathlib:Path", "fourfold.store.cache:Path"])
def test_an_entry_can_name_only_our_own_classes(tmp_path, name):
    (tmp_path / codec.INDEX).write_text(json.dumps(["record", name, {}]))
    with pytest.raises(TypeError, match="cannot hold"):
        codec.restore(tmp_path)


def test_a_stage_that_outlives_its_run_is_not_worth_retrying(tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    with pytest.raises(FourfoldError, match="was removed"):
        Cache(tmp_path, scratch).get("slow", (), lambda _: shutil.rmtree(scratch))
