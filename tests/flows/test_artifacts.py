import base64
import logging
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import fourfold
from fourfold.flows import threshold_chart as chart
from fourfold.flows.artifacts import artifacts, as_markdown, post_artifacts
from fourfold.report.curves import Stop
from tests.runs import customers, write_config


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("artifacts")
    table = customers(400)
    table = table.with_columns(p=1 - table["months"] / 60, table=table["plan"] + "-private")
    models = {"live": {"kind": "supplied", "score": "p"}}
    config = write_config(folder, table.rename({"spend": "2020"}), models=models, name="churn")
    return fourfold.evaluate(config, out=folder / "runs")


def by_key(result, most=500):
    return {one.key.removeprefix("churn-"): one for one in artifacts(result, most)}


def test_the_tables_hold_the_runs_own_figures(result):
    found, counts = by_key(result), result.models["live"].counts
    assert [list(row.values()) for row in found["confusion-matrix"].table] == [
        ["actual yes", f"{counts.tp} TP", f"{counts.fn} FN"],
        ["actual no", f"{counts.fp} FP", f"{counts.tn} TN"],
    ]
    example = found["error-examples"].table[0]
    assert example["table"] in ("fp", "fn") and example["input.table"].endswith("-private")
    assert not any(name.isdigit() for name in example)
    picture = base64.b64decode(found["threshold-curve"].image_url.partition(",")[2])
    assert len(ElementTree.fromstring(picture).findall("{*}polyline")) == 3


def test_without_examples_no_input_row_is_posted(result):
    assert "-private" not in str(by_key(result, most=0))
    assert len(by_key(result, most=3)["error-examples"].table) == 3


def test_any_name_gives_keys_of_its_own_that_prefect_takes(result):
    names = ("이탈", "해지", "a b", "a.b", "a-b")
    keys = {next(artifacts(replace(result, name=name), 0)).key for name in names}
    assert len(keys) == len(names)
    assert all(key.isascii() and key.replace("-", "").isalnum() for key in keys)


@given(st.text("ab1 \n#*_`[]()<>!&;|~\\-+.:/=") | st.just("![x](http://a.test/x) <b>&amp;"))
def test_text_stays_text_in_markdown(text):
    blocks = MarkdownIt("commonmark").enable("strikethrough").parse(as_markdown(text))
    parts = [child for block in blocks for child in block.children or ()]
    assert {part.type for part in parts} <= {"text"}
    assert "".join(part.content for part in parts) == " ".join(text.split())


def test_the_curve_puts_each_point_where_its_axes_say():
    stops = [Stop(0.2, 4, 4, 0, 0, 0.5, 1.0, 0.7), Stop(0.8, 1, 0, 3, 4, 1.0, 0.25, 0.4)]
    lines = ElementTree.fromstring(chart.threshold_chart(stops, 0.5)).findall("{*}polyline")
    precision = [tuple(map(float, at.split(","))) for at in lines[0].get("points").split()]
    assert precision == [(chart.LEFT, (chart.TOP + chart.BOTTOM) / 2), (chart.RIGHT, chart.TOP)]


def test_a_failure_to_post_is_only_a_warning(tmp_path, caplog):
    with caplog.at_level(logging.WARNING, "fourfold"):
        post_artifacts(str(tmp_path), 0)
    assert "lacks some artifacts" in caplog.text
