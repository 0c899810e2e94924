"""history, show, compare, accept and predict."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import recall_score

from fourfold.cli.main import exit_status
from tests.gates.nightly import SUPPLIED, Nightly, orders, scored_orders

MODEL = "[red]trees"
TABLE = orders(2500).with_columns(code=pl.format("0{}", pl.int_range(pl.len()) % 4))
MODELS = {MODEL: {"kind": "xgboost"}}


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    nightly = Nightly(tmp_path_factory.mktemp("stored"), {"models": MODELS, "gates": []})
    first = nightly.run(TABLE)
    return nightly, first, nightly.run(TABLE.reverse(), {"threshold": {"recall_at_least": 0.95}})


@pytest.fixture
def call(stored, tmp_path, monkeypatch, capsys):
    stored[0].copy_to(tmp_path)
    monkeypatch.chdir(tmp_path)

    def call(*words, status=0):
        assert exit_status(list(words)) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in words else printed.out + printed.err

    return call


def predictions(result, model=MODEL):
    return pl.read_parquet(Path(result.run_dir) / "predictions" / f"{model}.parquet", glob=False)


def test_history_lists_runs_with_their_trend(stored, call):
    _, first, second = stored
    lines = call("history", "--json")
    assert [(line["run_id"], line["reference"]) for line in lines] == [
        (first.run_id, True),
        (second.run_id, False),
    ]
    assert lines[0]["value"]["low"] == first.models[MODEL].metrics["roc_auc"].low
    printed = call("history", "orders")
    assert MODEL in printed
    assert printed.splitlines()[-1].startswith("roc_auc: 0.")


def test_accept_moves_the_reference_that_show_shows(stored, call):
    _, first, second = stored
    assert call("show", "reference", "--json")["run_id"] == first.run_id
    assert call("accept", "--json")["previous"] == first.run_id
    assert call("show", "reference", "--json")["run_id"] == second.run_id
    assert MODEL in call("show", first.run_id[:-1])


def test_compare_pairs_reordered_rows_and_exports_the_flips(stored, call):
    _, first, second = stored
    both = predictions(first).join(predictions(second), on="order").filter(split="test")
    found = call("compare", "--flips", "flips.parquet", "--json")
    recalls = [
        recall_score(both["label"], both[c], pos_label="yes")
        for c in ("prediction", "prediction_right")
    ]
    assert found["paired"]["recall"]["difference"]["value"] == pytest.approx(
        recalls[1] - recalls[0]
    )
    assert found["paired"]["roc_auc"]["difference"]["value"] == 0
    flipped = both.filter(pl.col("prediction") != pl.col("prediction_right"))
    flips = pl.read_parquet("flips.parquet")
    assert set(flips["order"]) == set(flipped["order"])
    assert found["fixed"] == flips.filter(flip="fixed").height == flipped.filter(label="yes").height
    assert f"broke {found['broken']}" in call("compare", "reference", "latest")
    assert "has no model" in call("compare", "--model", "other", status=2)


def test_compare_keeps_weights_and_classes(tmp_path, capsys):
    random = np.random.default_rng(0)
    chances = random.dirichlet([1, 1, 1], 300)
    table = pl.DataFrame(chances, ["a", "b", "c"]).with_columns(
        order=np.arange(300), late=random.choice(["a", "b", "c"], 300), w=random.random(300)
    )
    models = {"live": {"kind": "supplied", "score": {name: name for name in "abc"}}}
    nightly = Nightly(tmp_path, {"models": models, "data.weight": "w", "gates": []})
    first, second = nightly.run(table), nightly.run(table.rename({"a": "b", "b": "a"}))
    assert exit_status(["compare", first.run_dir, second.run_dir, "--json"]) == 0
    paired = json.loads(capsys.readouterr().out)["paired"]
    for metric in ("f1", "log_loss", "roc_auc"):
        expected = [run.models["live"].metrics[metric].value for run in (first, second)]
        assert [paired[metric]["a"], paired[metric]["b"]] == pytest.approx(expected)


def test_predict_repeats_the_runs_scores_and_decisions(stored, call):
    second = stored[2]
    new = TABLE.reverse().drop("late")
    new.select(reversed(new.columns)).write_csv("new.csv")
    assert call("predict", "latest", "new.csv", "--to", "p.parquet", "--json")["rows"] == 2500
    expected = predictions(second).select("row", "score", "prediction", "order")
    assert second.models[MODEL].threshold < 0.4
    found = pl.read_parquet("p.parquet")[expected["row"] - 1].select(expected.columns)
    assert_frame_equal(found, expected, check_exact=True)


def test_predict_in_regression_reads_past_where_the_runs_table_ended(tmp_path):
    table = orders(2100).with_columns(late=pl.col("key") + pl.col("noise")).drop("noise")
    table.write_csv(data := str(tmp_path / "orders.csv"))
    settings = {"gates": [], "data.path": data, "data.last_line": 2051}
    result, to = Nightly(tmp_path, settings).run(table), tmp_path / "p.csv"
    assert exit_status(["predict", result.run_dir, data, "--to", str(to)]) == 0
    assert (result.data.rows, pl.read_csv(to).height) == (2050, 2100)
    expected = predictions(result, "linear")
    found = pl.read_csv(to)["prediction"][expected["row"] - 1]
    assert found.to_list() == pytest.approx(expected["prediction"].to_list(), abs=1e-12)


def test_predict_reads_as_told_and_overwrites_nothing_unasked(call):
    text = TABLE.head(3).with_columns(shop=pl.lit("=북쪽")).write_csv()
    Path("new.csv").write_bytes(content := text.encode("cp949"))
    call("predict", "latest", "new.csv", "--set", "data.encoding=cp949")
    assert pl.read_csv("new.scored.csv")["shop"][0] == "'=북쪽"
    assert "exists" in call("predict", "latest", "new.csv", status=2)
    over = ("--set", "data.encoding=cp949", "--to", "./new.csv")
    assert "overwrite the data" in call("predict", "latest", "new.csv", *over, status=2)
    assert Path("new.csv").read_bytes() == content


@pytest.mark.parametrize(
    ("words", "status", "says"),
    [
        ((), 3, '"key"'),
        (("--model", "trees"), 2, MODEL),
        (("--set", "threshold=0.1"), 2, "threshold are the run's"),
        (("--to", "p.xlsx"), 2, ".csv or .parquet"),
    ],
)
def test_predict_refuses(call, words, status, says):
    TABLE.drop("key").write_csv("new.csv")
    assert says in call("predict", "latest", "new.csv", *words, status=status)


def test_supplied_predictions_leave_no_model_to_predict_with(tmp_path, capsys):
    result = Nightly(tmp_path, {"models": SUPPLIED}).run(scored_orders(50))
    data, to = str(tmp_path / "orders.parquet"), str(tmp_path / "p.csv")
    assert exit_status(["predict", result.run_dir, data, "--to", to]) == 2
    assert "were supplied" in capsys.readouterr().err


def test_the_ledger_shows_the_end_of_a_long_table(call):
    assert "the last" not in call("ledger")
    assert "consulted: the last 1 of 2" in call("ledger", "--last", "1")
