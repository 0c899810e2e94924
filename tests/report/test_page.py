from pathlib import Path

import numpy as np
import polars as pl
import pytest

import fourfold
from tests.runs import ROOT, customers, write_config

MARKUP = '</script><img src=x onerror="alert(1)"> 한글 {{ 7*7 }}'


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    return tmp_path_factory.mktemp("runs") / "[1]"


@pytest.fixture(scope="module")
def churn(out):
    config = write_config(out.parent, customers(), slices=["plan"])
    fourfold.evaluate(config, out=out)
    return fourfold.evaluate(config, out=out)


def scored(rows, **columns):
    rng = np.random.default_rng(0)
    p = rng.random(rows)
    return pl.DataFrame({"label": rng.random(rows) < p, "p": p, **columns})


def supplied(frame, tmp_path, **options):
    return fourfold.evaluate(frame, **{"target": "label", "score": "p", **options}, out=tmp_path)


def number(locator):
    return float(locator.inner_text().replace(",", ""))


def test_the_first_screen_answers_five_questions(churn, show):
    answers = show(churn).locator(".answers dd")
    assert answers.count() == 5
    assert answers.first.inner_text().startswith("Yes.")
    assert churn.best in answers.nth(1).inner_text()
    assert "no clear change" in answers.nth(2).inner_text()
    assert answers.last.bounding_box()["y"] < 600


def test_the_slider_matches_the_exported_sweep(churn, show):
    slider = show(churn).locator("[data-slider]:visible")
    sweep = pl.read_parquet(Path(churn.run_dir, "sweeps", f"{churn.best}.parquet"), glob=False)
    stop = slider.locator("[type=range]")
    for place in range(0, int(stop.get_attribute("max")), 47):
        stop.fill(str(place))
        stop.press("ArrowRight")
        threshold = float(slider.locator("[data-line]").inner_text().removeprefix("threshold: "))
        row = sweep.filter(pl.col("threshold") >= threshold).head(1).to_dicts()
        for expected in row:
            for cell in ("tp", "fp", "fn", "tn"):
                assert number(slider.locator(f"[data-count={cell}]")) == expected[cell]
            recall = expected["tp"] / (expected["tp"] + expected["fn"])
            assert number(slider.locator("[data-figure=recall]")) == pytest.approx(recall, abs=6e-4)
        assert row or number(slider.locator("[data-count=tp]")) == 0


def test_costs_move_the_cheapest_threshold(churn, show):
    slider = show(churn).locator("[data-slider]:visible")
    slider.locator("[name=fn]").fill("5")
    slider.locator("[data-cheapest]").click()
    fp, fn = (number(slider.locator(f"[data-count={cell}]")) for cell in ("fp", "fn"))
    assert number(slider.locator("[data-figure=cost]")) == fp + 5 * fn
    assert number(slider.locator("[data-threshold]")) < 0.4


def test_the_error_browser_filters(churn, show):
    page = show(churn)
    page.select_option("#model", label="tree")
    browser = page.locator("[data-browser]:visible")
    table = pl.read_parquet(Path(churn.run_dir, "errors/tree/false_negatives.parquet"), glob=False)

    def matching():
        return int(browser.locator("[data-shown]").inner_text().split()[3])

    assert matching() == sum(churn.models["tree"].errors.counts.values())
    browser.locator("[name=table]").select_option("fn")
    assert matching() == table.height
    browser.locator("[name=slice]").select_option("plan=pro")
    table = table.filter(plan="pro")
    assert matching() == table.height
    browser.locator("[name=category]").select_option(category := table["category"][0])
    assert matching() == table.filter(category=category).height
    browser.locator("[name=search]").fill(table["reason"][0].upper())
    assert table["pushed_by"][0] in browser.locator("li").first.inner_text()
    browser.locator("[name=search]").fill("no such words")
    assert matching() == 0


def test_links_lead_to_files(churn, show):
    links = show(churn).eval_on_selector_all("a", "all => all.map(a => a.getAttribute('href'))")
    files = [link for link in links if not link.startswith("#")]
    assert "errors/linear/false_positives.csv" in files
    assert [link for link in files if not Path(churn.run_dir, link).is_file()] == []


def test_a_phone_needs_no_sideways_scrolling(churn, show):
    page = show(churn, viewport={"width": 360, "height": 700}, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_paper_gets_the_full_table_and_no_controls(churn, show):
    page = show(churn, viewport={"width": 700, "height": 1000})
    page.emulate_media(media="print")
    assert page.locator(".whisker:visible").count() == len(churn.models)
    assert page.locator("button:visible").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 700


def test_the_findings_show_without_scripts(churn, show):
    page = show(churn, java_script_enabled=False)
    assert number(page.locator("[data-count=tp]").first) == churn.models[churn.best].counts.tp


@pytest.mark.parametrize(
    ("name", "charts"),
    [
        ("ten-rows", ["roc", "precision", "scores", "calibration"]),
        ("wine", ["calibration"]),
        ("diabetes", ["scatter", "residuals", "sizes"]),
    ],
)
def test_each_task_has_its_charts(name, charts, out, show):
    one_model = {} if name == "ten-rows" else {"models": {"linear": {"kind": "linear"}}}
    settings = one_model and one_model | {"hypotheses": {}, "baseline": "linear"}
    result = fourfold.evaluate(ROOT / f"configs/{name}.yaml", settings=settings, out=out)
    drawn = "all => all.filter(one => Chart.getChart(one)).map(one => one.dataset.chart)"
    assert show(result).eval_on_selector_all("canvas", drawn) == charts


def test_users_text_stays_text(tmp_path, show):
    frame = scored(60, **{MARKUP: [MARKUP, "b"] * 30})
    frame = frame.with_columns(pl.col("label").replace_strict({True: MARKUP, False: "no"}))
    page = show(supplied(frame, tmp_path, positive=MARKUP, settings={"slices": [MARKUP]}))
    assert page.locator("img").count() == 0
    assert MARKUP in page.locator(".matrix").first.inner_text()
    assert MARKUP in page.locator(".rows li").first.inner_text()


def test_the_error_browser_takes_any_columns(tmp_path, show):
    names = ["table", "pair", *(f"c{k}" for k in range(50))]
    frame = scored(60, **dict.fromkeys(names, ["a", "b"] * 30))
    result = supplied(frame, tmp_path, settings={"slices": ["table", "c49"]})
    page = show(result)
    assert page.locator("[name=slice] option").all_inner_texts() == ["all", "table=a", "table=b"]
    shown = page.locator(".rows dt").all_text_contents()
    assert shown[:5] == ["input.label", "p", "input.table", "pair", "c0"]
    page.select_option("[name=table]", "fp")
    matching = int(page.locator("[data-shown]").inner_text().split()[3])
    assert matching == result.models["supplied"].counts.fp


def test_a_refused_run_says_why(tmp_path, show):
    with pytest.raises(fourfold.DataError) as caught:
        supplied(scored(4, key=["a", "b", "b", "c"]), tmp_path, settings={"data.id": "key"})
    page = show(fourfold.load(caught.value.run_dir))
    assert page.locator(".answers dd").first.inner_text().startswith("No.")
    assert page.locator("#data tbody tr:visible").count() == 2


@pytest.mark.parametrize(("examples", "shown"), [(0, False), (10, True)])
def test_input_rows_can_be_kept_out(examples, shown, tmp_path):
    frame = scored(200, patient=[f"secret-{k}" for k in range(200)])
    result = supplied(frame, tmp_path, settings={"report.examples": examples})
    assert ("secret-" in Path(result.run_dir, "report.html").read_text(encoding="utf-8")) == shown


def test_the_page_stays_small_whatever_the_rows_hold(tmp_path):
    long = {name: [f"{k} " + "<가> " * 150 for k in range(3000)] for name in "abc"}
    result = supplied(scored(3000, **long), tmp_path, settings={"report.examples": 10**6})
    assert 500_000 < Path(result.run_dir, "report.html").stat().st_size < 1_500_000
