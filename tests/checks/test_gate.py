import json
import math
from datetime import datetime

import great_expectations as gx
import pytest

from fourfold.checks import breaches, gate
from fourfold.checks.codes import CHECKS
from fourfold.checks.gate import validate, will_pass
from fourfold.config.checks import ChecksConfig
from fourfold.faults import ConfigError
from tests.tables import make_table

SOUND = {
    "label": [0, 1, 0, 1, 1],
    "s": [0.1, 0.9, 0.2, 0.8, 0.7],
    "w": [1, 2, 0, 1, 1],
    "cost": [5, 5, 0, 5, 5],
    "id": ["a", "b", "c", "d", "e"],
    "g": ["x", "x", "y", "y", "z"],
    "t": [datetime(2024, 1, day) for day in range(1, 6)],
    "*": [10, 20, 30, 40, 50],
    "flag": [True, False, True, True, False],
}
ROLES = {"s": "score", "w": "weight", "cost": "cost", "id": "id", "g": "group", "t": "time"}


def run(changed=None, task="binary", roles=ROLES, **config):
    table = make_table(SOUND | (changed or {}), roles=roles, task=task)
    found = validate(table, ChecksConfig(**config), ())
    if not config:
        assert will_pass(table, ChecksConfig(), ()) == all(
            c.outcome != "fail" for c in found.checks
        )
    return {check.code: check for check in found.checks}, found.failing


def own(kind, changed=None, **arguments):
    checks, failing = run(changed, roles={}, expect=[{"type": f"expect_{kind}", **arguments}])
    return checks["expectation"], failing


def test_sound_data_passes_in_silence(capfd):
    checks, failing = run()
    assert {check.outcome for check in checks.values()} == {"pass", "skip"}
    assert checks.keys() <= CHECKS.keys() and failing.is_empty()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("column", "value", "code"),
    [
        ("label", None, "missing-label"),
        ("s", None, "missing-score"),
        ("s", math.inf, "missing-score"),
        ("w", -1, "bad-weight"),
        ("w", None, "bad-weight"),
        ("cost", -1, "bad-cost"),
        ("id", None, "missing-id"),
        ("g", None, "missing-group"),
        ("t", None, "missing-time"),
    ],
)
def test_a_bad_cell_stops_the_run_and_is_located(monkeypatch, column, value, code):
    monkeypatch.setattr(breaches, "BATCH_ROWS", 3)
    checks, failing = run({column: [*SOUND[column][:3], value, SOUND[column][4]]})
    assert [check.code for check in checks.values() if check.outcome == "fail"] == [code]
    assert CHECKS[code].stops and checks[code].columns == (column,)
    assert checks[code].message.startswith(f'table, line 5: column "{column}" is')
    assert failing.select("row", "line", "check").rows() == [(4, 5, code)]
    assert failing.columns[3:] == list(SOUND)


@pytest.mark.parametrize("batch_rows", [10, 100])
@pytest.mark.parametrize("value", [None, math.inf])
def test_one_bad_score_among_many_columns_is_located(monkeypatch, batch_rows, value):
    monkeypatch.setattr(breaches, "BATCH_ROWS", batch_rows)
    scores = {f"p{k}": SOUND["s"] for k in range(5)}
    roles = dict.fromkeys(scores, "score")
    assert run(scores, roles=roles)[0]["missing-score"].outcome == "pass"
    checks, failing = run(scores | {"p3": [0.1, 0.2, 0.3, 0.4, value]}, roles=roles)
    assert (checks["missing-score"].outcome, checks["missing-score"].columns) == ("fail", ("p3",))
    assert failing["row"].to_list() == [5]


@pytest.mark.parametrize("batch_rows", [2, 100])
def test_a_repeated_id_is_found_across_batches(monkeypatch, batch_rows):
    monkeypatch.setattr(breaches, "BATCH_ROWS", batch_rows)
    checks, failing = run({"id": list("abcda")})
    assert checks["duplicate-id"].outcome == "fail"
    assert failing["row"].to_list() == [1, 5]


def test_an_infinite_actual_and_all_zero_weights_stop():
    checks, _ = run({"label": [1.0, 2, 3, 4, -math.inf], "w": [0] * 5}, task="regression")
    assert checks["missing-label"].outcome == checks["bad-weight"].outcome == "fail"


def test_an_empty_table_stops():
    table = make_table({"label": [0, 1], "w": [1, 1]}, roles={"w": "weight"})
    empty = type(table)(table.frame.head(0), table.columns, table.task, table.classes, 0)
    first = validate(empty, ChecksConfig(), ()).checks[0]
    assert (first.code, first.outcome) == ("no-rows", "fail")


def test_failing_rows_are_capped_but_all_counted(monkeypatch):
    monkeypatch.setattr(gate, "MOST_FAILING_ROWS", 2)
    monkeypatch.setattr(breaches, "BATCH_ROWS", 2)
    checks, failing = run({"s": [0.5, None, None, None, None]})
    assert failing["row"].to_list() == [2, 3]
    assert "(and on 3 more lines). The first 2 are listed." in checks["missing-score"].message


def test_allow_turns_a_stop_into_a_warning():
    checks, _ = run({"id": list("abcda")}, allow=["duplicate-id"])
    assert checks["duplicate-id"].outcome == "warn"


@pytest.mark.parametrize(
    ("code", "says"),
    [
        ("target_leek", 'Did you mean "target-leak"'),
        ("missing-label", "data.incomplete"),
        ("missing-score", "data.incomplete"),
    ],
)
def test_allow_refuses(code, says):
    with pytest.raises(ConfigError, match=says):
        run(allow=[code])


@pytest.mark.parametrize(
    ("kind", "fixed", "met", "broken"),
    [
        ("column_values_to_be_between", {"column": "*"}, {"min_value": 10}, {"min_value": 11}),
        (
            "column_values_to_be_between",
            {"column": "T"},
            {"min_value": "2024-01-01"},
            {"min_value": "2024-01-02"},
        ),
        (
            "column_max_to_be_between",
            {"column": "t"},
            {"min_value": "2024-01-05"},
            {"min_value": "2024-01-05T01:00"},
        ),
        (
            "column_values_to_be_between",
            {"column": "*", "min_value": 11},
            {"mostly": 0.8},
            {"mostly": 0.9},
        ),
        (
            "column_values_to_be_in_set",
            {"column": "label"},
            {"value_set": [0, 1]},
            {"value_set": [0]},
        ),
        (
            "column_values_to_be_in_set",
            {"column": "label"},
            {"value_set": ["0", "1"]},
            {"value_set": ["0"]},
        ),
        (
            "column_values_to_not_be_in_set",
            {"column": "g"},
            {"value_set": [1, "w"]},
            {"value_set": [1, "z"]},
        ),
        (
            "column_values_to_be_in_set",
            {"column": "flag"},
            {"value_set": [True, False]},
            {"value_set": [True]},
        ),
        ("column_values_to_match_regex", {"column": "*"}, {"regex": r"^(\d\d)$"}, {"regex": "^1"}),
        ("column_values_to_be_of_type", {"column": "*"}, {"type_": "int64"}, {"type_": "float64"}),
        ("column_values_to_be_of_type", {"column": "g"}, {"type_": "str"}, {"type_": "int64"}),
        ("column_mean_to_be_between", {"column": "*"}, {"max_value": 30}, {"max_value": 29}),
        ("column_values_to_be_unique", {}, {"column": "id"}, {"column": "g"}),
        ("column_to_exist", {}, {"column": "*"}, {"column": "gone"}),
        ("table_column_count_to_equal", {}, {"value": 9}, {"value": 10}),
        ("table_row_count_to_equal", {}, {"value": 5}, {"value": 2}),
        (
            "compound_columns_to_be_unique",
            {},
            {"column_list": ["g", "w"]},
            {"column_list": ["g", "cost"]},
        ),
        (
            "column_pair_values_a_to_be_greater_than_b",
            {"column_B": "w"},
            {"column_A": "*"},
            {"column_A": "s"},
        ),
        (
            "column_values_to_be_between",
            {"column": "*", "min_value": 30, "condition_parser": "pandas"},
            {"row_condition": 'g=="y"'},
            {"row_condition": 'g=="x"'},
        ),
    ],
)
def test_own_expectations_see_the_users_columns(monkeypatch, capfd, kind, fixed, met, broken):
    monkeypatch.setattr(breaches, "BATCH_ROWS", 3)
    assert own(kind, **fixed, **met)[0].outcome == "pass"
    assert own(kind, **fixed, **broken)[0].outcome == "fail"
    assert capfd.readouterr() == ("", "")


def test_a_number_in_a_set_matches_its_text_among_words():
    cells = {"g": ["ok", "404", "ok", "ok", "ok"]}
    assert own("column_values_to_be_in_set", cells, column="g", value_set=["ok", 404])[1].is_empty()
    _, failing = own("column_values_to_not_be_in_set", cells, column="g", value_set=[404])
    assert failing["row"].to_list() == [2]


def test_a_column_called_like_a_pattern_is_only_itself():
    cells = {"^.*$": [1, 2, 3, 4, 5]}
    _, failing = own("column_values_to_be_between", cells, column="^.*$", max_value=4)
    assert failing["row"].to_list() == [5]


def test_a_warning_warns_and_lists_its_rows():
    check, failing = own(
        "column_values_to_be_between", column="*", max_value=35, severity="warning"
    )
    assert check.outcome == "warn" and "line 5" in check.message
    assert failing["row"].to_list() == [4, 5]


@pytest.mark.parametrize(
    ("kind", "arguments", "says"),
    [
        ("column_values_to_be_betwen", {"column": "*"}, "expect_column_values_to_be_between"),
        ("column_values_to_be_between", {"column": "*", "min_valeu": 1}, "min_valeu"),
        ("column_values_to_be_between", {"column": "flga", "min_value": 1}, '"flag"'),
        ("column_values_to_be_between", {"column": "g", "min_value": 1}, "could not be checked"),
        ("column_values_to_be_between", {"column": "t", "min_value": "soon"}, "soon"),
        ("column_mean_to_be_between", {"column": "g", "min_value": 1}, "could not be checked"),
        ("column_values_to_match_regex", {"column": "g", "regex": "("}, "could not be checked"),
        ("column_values_to_match_like_pattern", {"column": "g", "like_pattern": "x%"}, "could not"),
        (
            "column_values_to_be_between",
            {"column": "*", "min_value": {"$PARAMETER": "p"}},
            "could not",
        ),
        ("column_values_to_not_be_null", {}, "column"),
    ],
)
def test_an_unknown_or_crashing_expectation_is_a_config_error(capfd, kind, arguments, says):
    with pytest.raises(ConfigError, match=f"(?s)checks.expect, expectation 1.*{says}"):
        own(kind, **arguments, severity="warning")
    assert capfd.readouterr() == ("", "")


def test_an_exported_suite_runs_and_loses_no_entry(tmp_path):
    gx.get_context(mode="ephemeral")
    exported = gx.ExpectationSuite(
        "mine",
        expectations=[
            gx.expectations.ExpectColumnValuesToNotBeNull(column="g"),
            gx.expectations.ExpectColumnValuesToBeBetween(
                column="*",
                max_value=25,
                severity="warning",
                row_condition=gx.expectations.row_conditions.Column("g") == "y",
            ),
        ],
    ).to_json_dict()
    path = tmp_path / "mine.json"
    path.write_text(json.dumps(exported))
    checks, failing = run(suite=str(path))
    assert checks["expectation"].outcome == "warn" and failing["row"].to_list() == [3, 4]

    exported["expectations"].append({"type": "expect_a_miracle", "kwargs": {}})
    path.write_text(json.dumps(exported))
    with pytest.raises(ConfigError, match=r"mine\.json, expectation 3"):
        run(suite=str(path))


@pytest.mark.parametrize("text", [None, "{", "[]", '{"expectations": [1]}'])
def test_an_unusable_suite_file_is_a_config_error(tmp_path, text):
    if text is not None:
        (tmp_path / "suite.json").write_text(text)
    with pytest.raises(ConfigError, match=r"checks\.suite"):
        run(suite=str(tmp_path / "suite.json"))


def test_the_callers_own_context_stays_current():
    mine = gx.get_context(mode="ephemeral")
    run()
    assert gx.data_context.project_manager.get_expectations_store() is mine.expectations_store


def test_columns_kept_out_of_the_features_are_named():
    table = make_table(SOUND, roles={"id": "identifier", "*": "counter"})
    check = validate(table, ChecksConfig(), ("s", "*")).checks[-1]
    assert (check.code, check.outcome, check.columns) == ("unused-columns", "warn", ("id",))
