from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score

from fourfold.faults import ConfigError
from fourfold.models import growing, linear
from fourfold.models.lesson import Lesson, Truth
from fourfold.models.scoring import predict, score, score_partition
from fourfold.models.spec import is_deterministic
from fourfold.models.training import fitted_rows, train
from tests.models.samples import KINDS, TASKS, fit, folded, mixed, mixed_data, scored, spec_of
from tests.tables import holdout, make_table

QUALITY = {
    "binary": roc_auc_score,
    "multiclass": lambda label, scores: np.mean(scores.argmax(axis=1) == label),
    "regression": r2_score,
}


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("kind", KINDS)
def test_learns_from_every_type_of_column(kind, task):
    table = mixed(task, rows=500)
    least = 0.85 if task == "binary" else 0.7
    assert QUALITY[task](table.label[holdout(table).scored], scored(kind, table)) > least


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("kind", KINDS)
def test_order_of_rows_and_columns_and_threads_change_nothing(kind, task):
    data, table = mixed_data(task), mixed(task)
    split = replace(holdout(table), cluster=np.arange(table.rows) // 2)
    moved = np.random.default_rng(1).permutation(table.rows)
    frame = pl.DataFrame(dict(reversed(data.items())))[moved]
    other = make_table(frame.to_dict(), task=task, text=["note"])
    other_split = replace(
        split, side=split.side[moved], cluster=999 - split.cluster[moved], order=np.argsort(moved)
    )
    found = scored(kind, other, other_split, threads=2)[np.argsort(moved[other_split.scored])]
    assert np.array_equal(found, scored(kind, table, split))


@pytest.mark.parametrize("kind", KINDS)
def test_held_out_rows_teach_nothing(kind):
    data, noise, table = mixed_data("binary"), mixed_data("binary", seed=5), mixed()
    is_train = pl.Series(holdout(table).side == 0)
    spoilt = {k: pl.Series(data[k]).zip_with(is_train, pl.Series(noise[k])) for k in data}
    one, other = (
        predict(fit(kind, rows, calibration="sigmoid"), table).score
        for rows in (table, make_table(spoilt, text=["note"]))
    )
    assert np.array_equal(one, other)


def test_a_refit_scores_as_the_run_does():
    table = mixed()
    split = folded(table)
    refitted = train(spec_of("linear"), table, split, threads=2)
    assert np.array_equal(score(refitted, table, split).score, scored("linear", table, split))


def test_a_fold_is_scored_without_its_own_labels():
    data, table = mixed_data("binary"), mixed()
    split = folded(table)
    held = split.fold == 0
    data["label"][held] = data["label"][held][::-1]
    one, other = (scored("xgboost", t, split) for t in (table, make_table(data, text=["note"])))
    assert np.array_equal(one[held], other[held])
    assert not np.array_equal(one[~held], other[~held])


@pytest.mark.parametrize("limit", [None, "MANY_ROWS", "_MOST_FOR_CHOLESKY"])
@pytest.mark.parametrize("task", TASKS)
def test_linear_equals_scikit_learn_however_it_is_solved(task, limit, monkeypatch):
    if limit:
        monkeypatch.setattr(linear, limit, 0)
    data = mixed_data(task)
    x = np.column_stack([data["*"], np.nan_to_num(data["size"])])
    weight = np.random.default_rng(0).uniform(1, 9, len(x))
    columns = {"a": x[:, 0], "b": x[:, 1], "w": weight, "label": data["label"]}
    table = make_table(columns, task=task, roles={"w": "weight"})
    rows, held = holdout(table).training(), holdout(table).scored
    x /= x[rows].std(axis=0)
    oracle = Ridge() if task == "regression" else LogisticRegression(tol=1e-9)
    oracle.fit(x[rows], table.label[rows], weight[rows] / weight[rows].mean())
    wanted = oracle.predict(x[held]) if task == "regression" else oracle.predict_proba(x[held])
    wanted = wanted[:, 1] if task == "binary" else wanted
    assert scored("linear", table) == pytest.approx(wanted, abs=2e-3)


@pytest.mark.parametrize("kind", ["dummy", *KINDS])
def test_weights_count_but_their_scale_does_not(kind):
    label = np.arange(1000) % 2

    def mean_score(weight, **keys):
        data = {"x": np.zeros(1000), "w": weight, "label": label}
        return scored(kind, make_table(data, roles={"w": "weight"}), **keys).mean()

    assert mean_score(1 + 3 * label) == pytest.approx(0.8, abs=0.02)
    assert mean_score(1024 * (1 + 3 * label)) == mean_score(1 + 3 * label)
    assert mean_score(1 + 3 * label, class_weight="balanced") == pytest.approx(0.5, abs=0.02)
    assert mean_score(np.ones(1000), class_weight={"0": 3}) == pytest.approx(0.25, abs=0.02)
    assert mean_score(label) == 1


def test_the_dummy_gives_the_training_share():
    table = mixed()
    assert set(scored("dummy", table)) == {table.label[holdout(table).training()].mean()}


@pytest.mark.parametrize("calibration", [None, "sigmoid", "isotonic"])
@pytest.mark.parametrize("kind", ["linear", "decision_tree", "xgboost"])
def test_a_class_absent_from_training_gets_no_probability(kind, calibration):
    label = np.array(["a", "c"] * 100)
    label[4] = "b"
    table = make_table({"x": np.arange(200) % 2, "label": label}, task="multiclass")
    found = scored(kind, table, calibration=calibration)
    assert not found[:, 1].any()
    assert found.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(found.argmax(axis=1), 2 * (holdout(table).scored % 2))


@pytest.mark.parametrize("kind", ["dummy", *KINDS, "neighbors.KNeighborsClassifier"])
def test_the_seed_matters_unless_the_spec_is_deterministic(kind):
    table = mixed()
    keys = {"params": {"min_samples_leaf": 1}} if kind == "decision_tree" else {}
    is_same = np.array_equal(scored(kind, table, **keys), scored(kind, table, seed=1, **keys))
    assert is_same == is_deterministic(spec_of(kind, **keys))


def test_a_given_random_state_does_not_freeze_refits():
    one, other = (scored("xgboost", mixed(), seed=s, params={"random_state": 4}) for s in (0, 1))
    assert not np.array_equal(one, other)


def test_the_tree_is_pruned_unless_params_say_otherwise():
    table = mixed()

    def training_accuracy(**params):
        trained = fit("decision_tree", table, params=params, drop=["shop"])
        answers = score_partition(trained, table, holdout(table), 0).on_train
        assert not holdout(table).side[answers.rows].any()
        return np.mean((answers.score >= 0.5) == table.label[answers.rows])

    assert training_accuracy() < training_accuracy(min_samples_leaf=1) == 1


def test_shares_of_the_training_rows_are_nested_and_keep_clusters_whole():
    table = mixed(rows=1000)
    split = replace(holdout(table), cluster=np.arange(1000) // 5)
    small, large = (fitted_rows(table, split, None, share, seed=0) for share in (0.25, 0.5))
    assert set(small) < set(large) < set(split.training())
    assert len(large) == pytest.approx(300, abs=6)
    assert set(np.bincount(split.cluster[large])) == {0, 3}


def test_drop_add_and_derive_choose_the_features():
    random = np.random.default_rng(0)
    a, b = random.normal(size=(2, 400))
    data = {"a": a, "b": b, "hidden": a * b, "label": a * b > 0}
    table = make_table(data, roles={"hidden": "ignored"})

    def auc(**keys):
        return roc_auc_score(table.label[holdout(table).scored], scored("linear", table, **keys))

    assert auc() < 0.65
    assert auc(add=["hidden"]) > 0.95
    assert auc(derive={"same sign": "a * b > 0"}, drop=["a", "b"]) == 1


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("offset", "unit"), [(1.7e12, 1), (0, 1e-12), (0, 1e25)])
def test_the_units_of_numbers_do_not_matter(kind, offset, unit):
    value = np.random.default_rng(0).normal(size=400) * unit + offset
    x = value.copy()
    x[:2] = np.inf, -np.inf
    table = make_table({"x": x, "label": value}, task="regression")
    assert r2_score(value[holdout(table).scored], scored(kind, table)) > 0.9


@pytest.mark.parametrize("kind", KINDS)
def test_a_handful_of_rows_with_empty_columns_trains(kind):
    nothing = pl.Series([None] * 6)
    data = {
        "x": range(6),
        "number": nothing.cast(pl.Float64),
        "category": nothing.cast(pl.String),
        "time": nothing.cast(pl.Datetime),
        "note": nothing.cast(pl.String),
        "label": list("aaabbb"),
    }
    table = make_table(data, text=["note"])
    found = scored(kind, table, folded(table))
    assert found.shape == (6,)
    assert ((found >= 0) & (found <= 1)).all()


def test_parameters_that_clash_are_a_config_error():
    with pytest.raises(ConfigError, match="max_sample"):
        fit("random_forest", mixed(), params={"bootstrap": False, "max_samples": 0.5})


def test_a_forest_grown_in_batches_is_scikit_learn_s(monkeypatch):
    monkeypatch.setattr(growing, "_CELLS_AT_ONCE", 4 * 200 * 6)
    random = np.random.default_rng(0)
    x, label = random.normal(size=(200, 3)).astype(np.float32), np.arange(200) % 6
    lesson = Lesson(
        x=x, truth=Truth(label, 6, np.ones(200)), is_term=np.zeros(3, bool), seed=5, threads=2
    )
    found = growing.fit_forest(spec_of("random_forest"), lesson).outputs(x, threads=2)
    oracle = RandomForestClassifier(15, random_state=5).fit(x, label)
    assert found == pytest.approx(oracle.predict_proba(x))


def test_rows_sorted_for_speed_keep_their_labels_and_weights(monkeypatch):
    table = make_table(
        mixed_data("regression") | {"w": 1.0 + np.arange(300) % 7},
        task="regression",
        roles={"w": "weight"},
    )
    params = {"min_samples_leaf": 20}
    unsorted = scored("decision_tree", table, params=params)
    monkeypatch.setattr(growing, "MANY_ROWS", 100)
    monkeypatch.setattr(growing, "_SORTING_ROWS", 50)
    assert scored("decision_tree", table, params=params) == pytest.approx(unsorted)


def test_a_tree_tells_the_time_of_day_to_the_minute():
    minutes = np.random.default_rng(0).integers(90 * 1440, size=2000)
    times = (np.datetime64("2024-01-01T00:00") + minutes).astype("datetime64[us]")
    table = make_table({"at": times, "label": minutes % 1440 >= 9 * 60 + 30})
    decided = scored("decision_tree", table) >= 0.5
    assert np.mean(decided == table.label[holdout(table).scored]) > 0.995
