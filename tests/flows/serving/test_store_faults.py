import json
import sys
from pathlib import Path

import pytest

import fourfold
from tests.flows.serving.processes import Home
from tests.runs import customers, write_config

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It forks, and picks its core.")


@pytest.fixture(scope="module")
def attempts(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("faults"))
    lower = {"statement": "It misses fewer.", "change": {"threshold": 0.3}, "metric": "recall"}
    config = write_config(
        home.folder, customers(), models={"linear": {"kind": "linear"}}, hypotheses={"lower": lower}
    )
    status, out, error = home.script("dying.py", config)
    assert status == 0, error
    found = {}
    for line in map(json.loads, out.splitlines()):
        found.setdefault(line["label"], []).append(line)
    return found


def test_a_kill_in_any_stage_lists_no_run_and_keeps_the_finished_stages(attempts):
    killed = [*attempts["stage"][:-1], *attempts["publish"]]
    assert [(one["status"], one["listed"]) for one in killed] == [(-9, [])] * len(killed)
    stages = {entry.rpartition("-")[0] for entry in killed[-1]["entries"]}
    assert stages >= {"load", "validate", "split", "train", "score", "aggregate", "analyze"}
    assert [len(one["entries"]) for one in killed] == [*range(1, len(killed) + 1)]


def test_the_run_after_the_kills_reuses_every_stage_and_clears_up(attempts):
    (after,) = attempts["after kills"]
    (folder,) = after["listed"]
    assert all(stage.cached for stage in fourfold.load(folder).stages.values())
    assert not list(Path(folder).parents[1].glob(".work/*/"))


def test_a_full_disk_gives_a_message_and_costs_no_run(attempts):
    for one in attempts["full"]:
        assert one["status"] == 4 and "too large" in one["said"], one["said"]
        assert "Traceback" not in one["said"]
        assert one["listed"] == attempts["after kills"][0]["listed"]


def test_a_damaged_cache_is_rebuilt_to_the_same_figures(attempts):
    first, second = map(fourfold.load, attempts["damaged"][0]["listed"])
    # An experiment may share an entry that its base has just made again.
    assert all(name.startswith("experiment") for name, one in second.stages.items() if one.cached)
    assert (first.models, first.hypotheses) == (second.models, second.hypotheses)
