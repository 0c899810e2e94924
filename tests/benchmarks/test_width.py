import pytest

from benchmarks.speed.timing import Timing
from benchmarks.width import steps, tables
from benchmarks.width.cases import Cell
from benchmarks.width.layout import grows_too_fast, print_tables
from benchmarks.width.shapes import ODD_SHAPES, TABLE
from fourfold.config.reading import read_config
from fourfold.store.history import history
from tests.store.stored_runs import store_runs


def cell(rows, seconds, megabytes, case="plain"):
    return Cell(case, rows, "init", Timing(seconds, megabytes * 10**6, cpu_seconds=1))


@pytest.mark.parametrize(
    ("rows", "seconds", "megabytes", "steep"),
    [(10, 12, 12, False), (10, 13, 1, True), (10, 1, 13, True), (100, 143, 1, False)],
)
def test_ten_times_the_rows_may_cost_twelve_times_as_much(rows, seconds, megabytes, steep):
    assert grows_too_fast(cell(1, 1, 1), cell(rows, seconds, megabytes), cpu=False) == steep


def test_tables_mark_steep_growth_and_failure(capsys):
    cells = [cell(10, 1, 5), cell(100, 20, 5), Cell("plain", 1000, "init", None)]
    print_tables([*cells, cell(1000, 500, 5, "weights")], cpu=False)
    lines = capsys.readouterr().out.splitlines()
    assert "| init | 1 s, 5 MB | 20 s, 5 MB, **steep** | **failed** |" in lines
    assert "| Weights, 1,000 rows | 500 s, 5 MB |" in lines
    print_tables(cells, cpu=True)
    assert "steep" not in capsys.readouterr().out


@pytest.mark.parametrize(("name", "shape"), ODD_SHAPES.items())
def test_each_shape_has_the_columns_that_its_configs_name(name, shape, tmp_path):
    shape.write_configs(tmp_path)
    data = read_config(tmp_path / "hypothesis.yaml").data
    table = tables.TABLES[name](200)
    assert (table.height, data.path) == (200, str(tmp_path / TABLE))
    assert {data.target, *data.drop, *shape.roles.values()} <= set(table.columns)


def test_copies_of_a_run_are_runs_of_their_own(tmp_path, monkeypatch):
    monkeypatch.setattr(steps, "STORED_RUNS", 3)
    (run,) = store_runs(tmp_path, "passed")
    (tmp_path / ".ledger").mkdir()
    (tmp_path / f".ledger/{run.name}.json").write_text(run.name)
    steps.multiply_runs(tmp_path, "orders")
    assert [past.status for past in history(tmp_path, "orders")] == ["passed"] * 3
    assert all(entry.read_text() == entry.stem for entry in (tmp_path / ".ledger").iterdir())
