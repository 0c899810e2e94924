import subprocess
import sys

import pytest

from fourfold.checks import helper
from fourfold.checks.gate import validate
from fourfold.config.checks import ChecksConfig
from fourfold.faults import ConfigError, FourfoldError, PassingError
from tests.tables import make_table

TABLE = make_table({"x": [1.0, 2.0, 3.0, 90.0], "label": ["a", None, "b", "a"]})
EXPECT = (
    {"type": "expect_column_values_to_be_between", "column": "x", "max_value": 10},
    # This one needs scipy.stats, which the helper imports late.
    {
        "type": "expect_column_kl_divergence_to_be_less_than",
        "column": "x",
        "partition_object": {"bins": [0, 50, 100], "weights": [0.1, 0.9]},
        "threshold": 0.1,
    },
)


@pytest.fixture(autouse=True)
def library_not_yet_imported(monkeypatch):
    monkeypatch.setattr(helper, "_is_imported", lambda: False)


def test_the_helper_finds_what_this_process_finds():
    config = ChecksConfig(expect=EXPECT)
    with helper.helping():
        helped = validate(TABLE, config, ())
        assert not helper._WAITING
    here = validate(TABLE, config, ())
    assert helped.checks == here.checks
    assert helped.failing.equals(here.failing)
    assert helped.failing["row"].to_list() == [2, 4]
    assert any("kl_divergence" in check.message for check in helped.checks)


def test_a_mistake_in_an_expectation_comes_back():
    config = ChecksConfig(expect=({"type": "expect_colum_values_to_be_null", "column": "x"},))
    with helper.helping(), pytest.raises(ConfigError, match="Did you mean"):
        validate(TABLE, config, ())


def test_a_dead_helper_passes_nothing_and_the_retry_does_without_it():
    with helper.helping():
        helper._WAITING[0].process.kill()
        with pytest.raises(PassingError):
            validate(TABLE, ChecksConfig(), ())
        assert validate(TABLE, ChecksConfig(), ()).failing["row"].to_list() == [2]


def test_an_unused_helper_is_stopped_and_not_worth_a_retry():
    with helper.helping():
        (unused,) = helper._WAITING
    assert unused.process.returncode is not None
    assert not helper._WAITING
    with pytest.raises(FourfoldError) as caught:
        unused.judge(None)
    assert not isinstance(caught.value, PassingError)


def test_the_chain_imports_no_slow_library():
    slow = {"great_expectations", "pandas", "prefect", "scipy", "sklearn", "xgboost"}
    code = "import sys, fourfold.flows.chain; print(*sys.modules)"
    assert not slow & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
