import shutil

import pytest

from fourfold.faults import ConfigError, FourfoldError
from fourfold.store.reference import find_reference, pin
from tests.store.stored_runs import store_runs


def test_the_first_passing_run_is_the_reference_until_one_is_pinned(tmp_path):
    assert find_reference(tmp_path, "orders") is None
    runs = store_runs(tmp_path, "data_refused", "gate_failed", "passed", "passed")
    assert find_reference(tmp_path, "orders").run_id == "103"
    pin(runs[1])
    assert find_reference(tmp_path, "orders").run_id == "102"


def test_a_refused_run_or_one_outside_a_store_cannot_be_pinned(tmp_path):
    refused, passed = store_runs(tmp_path, "data_refused", "passed")
    with pytest.raises(ConfigError, match="data was refused"):
        pin(refused)
    with pytest.raises(ConfigError, match="not in a store"):
        pin(shutil.copytree(passed, tmp_path / "copy"))


def test_a_lost_reference_is_not_replaced_silently(tmp_path):
    runs = store_runs(tmp_path, "passed", "passed")
    pin(runs[1])
    shutil.rmtree(runs[1])
    with pytest.raises(FourfoldError, match="fourfold accept"):
        find_reference(tmp_path, "orders")
