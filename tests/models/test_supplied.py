from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from fourfold.config.models import ModelSpec
from fourfold.data.sides import Split
from fourfold.faults import ConfigError, DataError
from fourfold.models.spec import check_spec
from fourfold.models.supplied import supplied
from tests.tables import make_table

DATA = {"p": [0.1, 0.2, 0.3], "q": [0.4, 0.5, 0.6], "r": [0.7, 0.8, 0.9], "said": ["b", "a", "b"]}
THREE = make_table(DATA | {"label": ["a", "b", "c"]}, task="multiclass")
TWO = make_table(DATA | {"label": ["a", "b", "a"]})


def answers(table, side=(2, 2, 2), **keys):
    spec = ModelSpec(kind="supplied", **keys)
    check_spec("models.m", spec, table)
    return supplied(spec, table, Split("none", np.array(side, dtype=np.int8)))


def test_scores_go_by_label_not_by_order():
    found = answers(THREE, score={"C ": "p", "a": "q", "b": "r"})
    assert found.score[0].tolist() == [0.4, 0.7, 0.1]
    assert answers(TWO, score={"b": "p", "a": "q"}).score.tolist() == DATA["p"]


def test_training_rows_are_left_out():
    found = answers(TWO, side=(1, 0, 2), score="p", prediction="said")
    assert found.rows.tolist() == [0, 2]
    assert found.score.tolist() == [0.1, 0.3]
    assert found.prediction.tolist() == [1, 1]


def test_float32_scores_are_not_widened():
    table = replace(TWO, frame=TWO.frame.cast({"input.r": pl.Float32}))
    assert answers(table, score="r").score[0] >= 0.7


@pytest.mark.parametrize("key", ["score", "prediction"])
def test_a_regression_takes_either_key(key):
    found = answers(make_table(DATA, target="p", task="regression"), **{key: "q"})
    assert (found.score, found.prediction.tolist()) == (None, DATA["q"])


@pytest.mark.parametrize(
    ("table", "keys", "fault", "says"),
    [
        (THREE, {"score": "p"}, ConfigError, "a column for each"),
        (THREE, {"score": {"a": "p", "b": "q"}}, ConfigError, 'no column for "c"'),
        (THREE, {"score": {"a": "p", "A": "q"}}, ConfigError, "twice"),
        (THREE, {"score": {"d": "p"}}, ConfigError, 'label "d"'),
        (TWO, {"score": {"a": "p"}}, ConfigError, 'no column for "b"'),
        (TWO, {"prediction": "label"}, ConfigError, "is the target"),
        (TWO, {"score": "said"}, DataError, "must hold numbers"),
        (TWO, {"prediction": "p"}, DataError, "not a label"),
    ],
)
def test_wrong_columns_are_refused(table, keys, fault, says):
    with pytest.raises(fault, match=says):
        answers(table, **keys)
