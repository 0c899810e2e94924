import polars as pl
import pytest

from fourfold.config.reading import read_config
from fourfold.faults import ConfigError
from fourfold.gates.rules import check_rules
from tests.gates.nightly import SUPPLIED, Nightly
from tests.tables import make_table

TABLE = make_table({"label": ["no", "yes"], "shop": ["a", "b"]})
MODELS = {"linear": {"kind": "linear"}, "live": {"kind": "supplied", "prediction": "said"}}


@pytest.mark.parametrize(
    ("rule", "says"),
    [
        ({"metric": "recal", "at_least": 0.5}, 'Did you mean "recall"'),
        ({"metric": "rmse", "at_most": 1}, "not a metric of a binary task"),
        ({"metric": "recall", "at_least": 60}, "as a fraction"),
        ({"metric": "recall", "at_least": 0.5, "model": "linar"}, 'Did you mean "linear"'),
        ({"metric": "roc_auc", "at_least": 0.5, "model": "live"}, "needs scores"),
        ({"metric": "recall", "at_least": 0.5, "slice": "shap"}, 'Did you mean "shop"'),
        ({"metric": "recall", "at_least": 0.5, "slice": "shop"}, "Add it to slices"),
        ({"metric": "recall"}, "give at_least"),
        ({"metric": "recall", "at_least": 0.5, "margin": 0.1}, "margin goes with"),
        ({"metric": "recall", "at_least": 0.5, "at_most": 0.4}, "nothing could pass"),
        ({"metric": "bias", "no_worse_than": "reference"}, "neither direction"),
    ],
)
def test_a_rule_that_cannot_be_tested_is_refused(rule, says):
    task = "regression" if rule["metric"] == "bias" else "binary"
    data = {"path": "t.csv", "target": "label"}
    settings = {"data": data, "task": task, "models": MODELS, "gates": [rule]}
    with pytest.raises(ConfigError, match=says):
        check_rules(read_config(None, settings), TABLE)


def test_bounds_test_the_estimate_and_a_null_metric_fails(tmp_path):
    table = pl.DataFrame({"late": [1, 1, 1, 1, 1, 0, 0], "p": [9.0, 8, 7, -1, -2, 3, -4]})
    rules = [
        {"metric": "recall", "at_least": 0.6},
        {"metric": "recall", "at_least": 0.6001},
        {"metric": "recall", "at_most": 0.59},
        {"metric": "log_loss", "at_most": 9},
        {"metric": "log_loss", "no_worse_than": "reference"},
    ]
    result = Nightly(tmp_path, {"models": SUPPLIED, "data.id": None, "gates": rules}).run(table)
    assert [gate.outcome for gate in result.gates] == ["pass", "fail", "fail", "fail", "fail"]
    assert result.gates[0].rule == "recall at least 0.6"
    assert "0.6 is below 0.6001" in result.reason
    assert "live has no log_loss to test. Needs probabilities" in result.reason
