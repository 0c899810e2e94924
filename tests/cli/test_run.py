import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from fourfold.cli import demo
from fourfold.cli.main import COMMANDS
from fourfold.flows import launch
from tests.runs import ROOT, command, customers, write_config

TEN_ROWS = ROOT / "configs/ten-rows.yaml"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FOURFOLD_DEBUG", raising=False)


def test_the_summary_has_the_matrix_the_verdict_and_the_files(capsys):
    status, out, _ = command(capsys, "run", TEN_ROWS, "--direct")
    assert status == 0
    for words in ("4 TP", "1 FP", "borderline", "inconclusive", "runs/ten-rows/", "report.html"):
        assert words in out


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ((), 0),
        (("--set", "gates=[{metric: recall, at_least: 0.9}]"), 1),
        (("--set", "data.id=label2", "--set", "data.path=twice.csv"), 3),
    ],
)
def test_json_is_exactly_the_stored_result(arguments, status, capsys):
    Path("twice.csv").write_text("label2,label,score\na,0,0.1\na,1,0.9\n")
    options = ("--direct", "--json", "--junit", "ci/gates.xml")
    got, out, _ = command(capsys, "run", TEN_ROWS, *options, *arguments)
    assert got == status
    assert out == Path(json.loads(out)["run_dir"], "result.json").read_text(encoding="utf-8")
    assert bool(ElementTree.parse("ci/gates.xml").findall(".//failure")) == bool(status)


def test_a_data_file_with_supplied_scores(capsys):
    arguments = (ROOT / "data/ten-rows.csv", "--target", "label", "--score", "score")
    result = json.loads(command(capsys, "run", *arguments, "--direct", "--json")[1])
    assert result["models"]["supplied"]["counts"] == {"tp": 4, "fp": 1, "fn": 1, "tn": 4}


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (("run", "absent.yaml"), "absent.yaml"),
        (("run", ROOT / "data/ten-rows.csv"), "--target"),
        (("run", ROOT / "data/flights.csv"), "--target"),
        (("run", ROOT / "data/ten-rows.csv", "--target", "lable", "--direct"), '"label"'),
        (("run", TEN_ROWS, "--set", "seed"), "KEY=VALUE"),
        (("run", TEN_ROWS, "--drect"), "--direct"),
        (("rnu",), "run"),
    ],
)
def test_a_wrong_call_is_status_2_and_stores_no_run(arguments, says, capsys):
    status, out, err = command(capsys, *arguments)
    assert (status, out, list(Path().glob("runs/*/*/result.json"))) == (2, "", [])
    assert says in err


def test_an_unforeseen_fault_is_status_4_without_a_traceback(capsys, monkeypatch):
    monkeypatch.setattr(launch, "run_direct", lambda request: 1 / 0)
    status, _, err = command(capsys, "run", TEN_ROWS, "--direct")
    assert status == 4
    assert err.startswith("ZeroDivisionError")


def test_labels_reach_the_terminal_as_text(capsys):
    Path("t.csv").write_text("y,p\n[red]a\x1b[2J,0.9\nb,0.1\n")
    arguments = ("t.csv", "--target", "y", "--score", "p", "--positive", "[red]a\x1b[2J")
    _, out, _ = command(capsys, "run", *arguments, "--direct")
    assert "[red]a\\x1b[2J" in out
    assert "\x1b" not in out


def test_check_trains_and_stores_nothing(capsys, tmp_path):
    config = write_config(tmp_path, customers(300))
    status, out, err = command(capsys, "check", config)
    assert (status, list(Path().glob("runs/churn/*"))) == (0, [])
    assert "target-leak" in out
    assert "train/" not in err
    assert command(capsys, "check", config, "--set", "data.id=plan")[0] == 3
    assert command(capsys, "check", config, "--set", "models.tree.params.dept=1")[0] == 2


def test_the_demo_overwrites_nothing(capsys, monkeypatch):
    monkeypatch.setattr(demo, "MAIN", Path("configs/ten-rows.yaml"))
    Path("configs").mkdir()
    Path("configs/wine.yaml").write_text("mine")
    assert command(capsys, "demo", "--direct")[0] == 0
    assert Path("configs/wine.yaml").read_text() == "mine"
    assert Path("data/flights.csv").read_bytes() == (ROOT / "data/flights.csv").read_bytes()


@pytest.mark.parametrize("name", COMMANDS)
def test_help_gives_an_example(name, capsys):
    status, out, _ = command(capsys, name, "--help")
    assert status == 0
    assert f"  fourfold {name}" in out


def test_help_loads_no_heavy_library():
    program = """
import sys
from fourfold.cli.main import exit_status
exit_status(["--help"])
print(*{"numpy", "polars", "pydantic", "prefect"} & set(sys.modules), file=sys.stderr)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stderr.strip() == ""


def test_completion_offers_commands(capsys, monkeypatch):
    monkeypatch.setenv("_FOURFOLD_COMPLETE", "bash_complete")
    monkeypatch.setenv("COMP_WORDS", "fourfold hi")
    monkeypatch.setenv("COMP_CWORD", "1")
    with pytest.raises(SystemExit):
        command(capsys)
    assert "history" in capsys.readouterr().out
