import subprocess
import sys
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import fourfold
from fourfold.records.performance import Counts

ROWS = {"label": [1, 1, 1, 0, 0, 0], "p": [0.9, 0.7, 0.2, 0.6, 0.3, 0.1]}


@pytest.mark.parametrize("frame", [pl.DataFrame, pl.LazyFrame, pd.DataFrame])
def test_a_frame_is_evaluated_and_its_run_can_be_repeated(frame, tmp_path):
    result = fourfold.evaluate(frame(ROWS), target="label", score="p", out=tmp_path)
    again = fourfold.evaluate(Path(result.run_dir, "config.yaml"), out=tmp_path)
    assert result.models["supplied"].counts == again.models["supplied"].counts == Counts(2, 1, 1, 2)


def test_a_failed_gate_is_a_result(tmp_path):
    settings = {"gates": [{"metric": "recall", "at_least": 0.9}]}
    frame = pl.DataFrame(ROWS)
    result = fourfold.evaluate(frame, target="label", score="p", settings=settings, out=tmp_path)
    assert result.status == "gate_failed"
    with pytest.raises(fourfold.GateError, match="recall"):
        result.raise_unless_passed()


def test_a_result_prints_as_tables_in_which_names_stay_text(tmp_path):
    frame = pl.DataFrame(ROWS).with_columns(pl.col("label").replace_strict({1: "<b>", 0: "ok"}))
    result = fourfold.evaluate(frame, target="label", positive="<b>", score="p", out=tmp_path)
    assert "predicted &lt;b&gt;" in result._repr_html_()
    assert "roc_auc 0.78" in repr(result)


@pytest.mark.parametrize(
    ("source", "options", "says"),
    [(pl.DataFrame(ROWS), {}, "target="), (ROWS, {"target": "label"}, "not a dict")],
)
def test_wrong_calls(source, options, says, tmp_path):
    with pytest.raises(fourfold.ConfigError, match=says):
        fourfold.evaluate(source, out=tmp_path, **options)


@pytest.mark.parametrize(
    ("content", "says"), [(None, "not a run"), ("{", "damaged"), ('{"format": 99}', "newer")]
)
def test_what_cannot_be_loaded(content, says, tmp_path):
    if content:
        (tmp_path / "result.json").write_text(content)
    with pytest.raises(fourfold.FourfoldError, match=says):
        fourfold.load(tmp_path)


def test_the_array_functions_load_neither_prefect_nor_great_expectations():
    program = """
import sys, fourfold, polars
labels, scores = [0, 1] * 200, [k / 400 for k in range(400)]
fourfold.measure(labels, scores)
fourfold.compare(labels, scores, scores[::-1])
fourfold.find_slices(polars.DataFrame({"a": scores}), labels, scores)
print(*{"prefect", "great_expectations", "sklearn"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == ""
