from pathlib import Path

import pytest

from fourfold.config.reading import config_yaml, parse_settings, read_config, table_settings
from fourfold.faults import ConfigError

DATA = "data:\n  path: t.csv\n  target: y\n"
EXAMPLES = sorted((Path(__file__).parents[2] / "configs").glob("*.yaml"))


@pytest.fixture
def read(tmp_path):
    def read(text, *pairs):
        (tmp_path / "churn.yaml").write_text(text, encoding="utf-8")
        return read_config(tmp_path / "churn.yaml", parse_settings(pairs))

    return read


def test_defaults_come_from_the_file(read, tmp_path):
    config = read(DATA + "  positive: yes\nslices:\nmodels:\n")
    assert (config.name, config.data.positive) == ("churn", "yes")
    assert config.data.path == str(tmp_path / "t.csv")
    assert list(config.models) == ["dummy", "linear", "decision_tree", "random_forest", "xgboost"]


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (DATA + "treshold: 0.3", 'line 4: unknown key "treshold". Did you mean "threshold"?'),
        ("data:\n  path: t.csv\n  Target: y", 'line 3: unknown key "data.Target". Did you mean'),
        (DATA + "models:\n  m: {kind: linear, prams: {}}", 'Did you mean "params"?'),
        (DATA + "threshold: {maximise: f1}", 'Did you mean "maximize"?'),
        (DATA + "threshold: {cost: {fp: 1, nf: 2}}", 'unknown key "threshold.cost.nf"'),
        (DATA + "threshold: high", "line 4: threshold should be a valid number, not 'high'"),
        (DATA + "threshold: true", "line 4: threshold"),
        (DATA + "gates:\n  - {metric: f1, atleast: 1}", 'Did you mean "at_least"?'),
        (DATA + "split: {test: 20}", "split.test should be less than 1"),
        (DATA + "split: 0.2", "split should hold keys and values"),
        (DATA + "models: {m: {kind: forest}}", "'random_forest'"),
        (DATA + "models: {../m: {kind: linear}}", "file name"),
        (DATA + "models: {m: {kind: linear}, M: {kind: dummy}}", "letter case"),
        (DATA + "name: a/b", "file name"),
        (DATA + "baseline: liner", 'Did you mean "linear"?'),
        ("data: {path: t.csv}", "data.target is required"),
        ("a,b\n1,2", "--target"),
        ("", "data.path and data.target"),
        ("#" * 1_000_001, "limit"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_gets_one_line_that_names_it(read, text, says):
    with pytest.raises(ConfigError) as caught:
        read(text)
    assert says in str(caught.value)
    assert "\n" not in str(caught.value)


def test_settings_win_over_the_file(read):
    config = read(
        DATA + "threshold: 0.5",
        "threshold.maximize=f1",
        "models.xgboost.params.max_depth=3",
        "data.date_format=%d/%m/%Y",
        "data.drop=[a, b]",
        "data.path=other.csv",
        'errors.categories."a.b"=x > 1',
    )
    assert config.threshold.maximize == "f1"
    assert config.models["xgboost"].params == {"max_depth": 3}
    assert len(config.models) == 5
    assert (config.data.date_format, config.data.drop) == ("%d/%m/%Y", ("a", "b"))
    assert config.data.path == str(Path.cwd() / "other.csv")
    assert config.errors.categories == {"a.b": "x > 1"}


def test_a_wrong_setting_is_not_blamed_on_the_file(read):
    with pytest.raises(ConfigError, match=r"^the command line: split\.seed"):
        read(DATA + "split: {seed: 1}", "split.seed=x")


def test_a_data_file_needs_no_config():
    config = read_config(*table_settings("my data.csv", "y", score="p"))
    assert (config.name, list(config.models)) == ("my data", ["supplied"])


@pytest.mark.parametrize("path", EXAMPLES, ids=lambda path: path.stem)
def test_a_written_config_reads_back(path, read):
    config = read_config(path)
    assert read(config_yaml(config)).model_dump() == config.model_dump()
