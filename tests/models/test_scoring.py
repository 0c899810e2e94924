import numpy as np
import pytest

from fourfold.faults import DataError
from fourfold.models.scoring import predict, score, score_shuffled
from tests.models.samples import fit, folded, mixed
from tests.tables import holdout, make_table


@pytest.mark.parametrize("make_split", [holdout, folded])
def test_shuffling_a_column_reaches_what_derives_from_it(make_split):
    x = np.random.default_rng(0).normal(size=200)
    table = make_table({"x": x, "still": np.ones(200), "label": x > 0})
    split = make_split(table)
    trained = fit("linear", table, split, derive={"sign": "x > 0"}, drop=["x"])
    plain = score(trained, table, split).score
    found = dict(score_shuffled(trained, table, split, split.scored))
    assert list(found) == ["still", "x"]
    assert np.array_equal(found["still"].score, plain)
    assert np.mean(found["x"].score > 0.5) == np.mean(plain > 0.5)
    assert 0.3 < np.mean((found["x"].score > 0.5) == (plain > 0.5)) < 0.7


def test_the_dummy_has_nothing_to_shuffle():
    table = mixed()
    split = holdout(table)
    assert list(score_shuffled(fit("dummy", table), table, split, split.scored)) == []


def test_no_rows_give_no_answers():
    table = mixed("multiclass")
    assert predict(fit("linear", table), table, np.arange(0)).score.shape == (0, 3)


def test_a_later_table_may_have_more_classes():
    trained = fit("linear", make_table({"x": [0, 1] * 20, "label": ["b", "c"] * 20}))
    later = make_table({"x": [0, 1, 1], "label": ["a", "b", "c"]}, task="multiclass")
    assert predict(trained, later).score.argmax(axis=1).tolist() == [1, 2, 2]


@pytest.mark.parametrize(
    ("data", "says"),
    [
        ({"y": [0, 1], "label": ["b", "c"]}, 'lacks "x"'),
        ({"x": ["low", "high"], "label": ["b", "c"]}, "was a number"),
        ({"x": [0, 1], "label": ["a", "b"]}, "other labels"),
    ],
)
def test_a_table_that_does_not_fit_the_model_is_refused(data, says):
    trained = fit("linear", make_table({"x": [0, 1] * 20, "label": ["b", "c"] * 20}))
    with pytest.raises(DataError, match=says):
        predict(trained, make_table(data))


def test_categories_that_look_like_numbers_later_are_still_known():
    table = make_table({"x": ["1", "2", "other", "2"] * 20, "label": [0, 1] * 40})
    trained = fit("linear", table)
    later = make_table({"x": [1, 2], "label": [0, 1]})
    assert np.array_equal(predict(trained, later).score, predict(trained, table).score[:2])
