import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from fourfold.models.categories import Category
from fourfold.models.scoring import predict
from tests.models.samples import KINDS, fit, scored
from tests.tables import holdout, make_table


@pytest.mark.parametrize("kind", [*KINDS, "neighbors.KNeighborsClassifier"])
def test_an_unseen_category_gets_the_mean_of_the_known(kind):
    plan = np.where(np.arange(400) % 4 == 0, "pro", "basic")
    trained = fit(kind, make_table({"plan": plan, "label": plan == "pro"}))
    new = make_table(
        {"plan": ["basic", "pro", "alpha", "zeta", None], "label": [True, *[False] * 4]}
    )
    basic, pro, *unseen = predict(trained, new).score
    assert pro - basic > 0.7
    assert unseen == pytest.approx([0.75 * basic + 0.25 * pro] * 3)


def test_an_unseen_category_is_not_taken_for_a_dominant_one():
    plan = np.where(np.arange(2000) % 25 == 0, "pro", "basic")
    trained = fit("xgboost", make_table({"plan": plan, "label": plan == "pro"}))
    new = make_table({"plan": ["basic", "new", "pro"], "label": [True, False, False]})
    basic, unseen, pro = predict(trained, new).score
    assert basic < unseen < pro


@pytest.mark.parametrize("kind", KINDS)
def test_many_rare_categories_are_used_but_not_memorized(kind):
    random = np.random.default_rng(0)
    x, shop = random.normal(size=4000), random.integers(100, size=4000)
    data = {
        "x": x,
        "shop": shop.astype(str),
        "noise": random.integers(1500, size=4000).astype(str),
        "label": x + 2 * (shop % 2) + random.normal(size=4000) / 2 > 1,
    }
    table = make_table(data)
    assert roc_auc_score(table.label[holdout(table).scored], scored(kind, table)) > 0.94


@pytest.mark.parametrize("kind", KINDS)
def test_a_category_with_many_values_tells_many_classes(kind):
    product = np.random.default_rng(0).integers(60, size=1500)
    table = make_table({"product": product.astype(str), "label": product % 6}, task="multiclass")
    assert np.mean(scored(kind, table).argmax(axis=1) == table.label[holdout(table).scored]) > 0.95


def test_a_flag_or_a_code_is_known_however_a_program_writes_it():
    category = Category(("true", "False", "7", "yes"), (0,), None)
    cells = pl.Series(["True", "FALSE", "7.0", "7.5", "Yes", None])
    assert category.codes(cells).tolist() == [0, 1, 2, -1, -1, -1]
