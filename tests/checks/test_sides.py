from datetime import date, timedelta

import numpy as np
import pytest

from fourfold.checks.codes import CHECKS
from fourfold.checks.sides import check_split
from fourfold.config.split import SplitConfig
from fourfold.data.split import split
from tests.tables import make_table

ROWS = 300
SOUND = {
    "x": list(range(ROWS)),
    "c": ["a", "b", None] * 100,
    "label": [0, 1] * 150,
    "part": ["train"] * 200 + ["validation"] * 50 + ["test"] * 50,
    "g": [row // 10 for row in range(ROWS)],
    "t": [date(2024, 1, 1) + timedelta(row) for row in range(ROWS)],
}
ROLES = {"part": "split", "g": "group", "t": "time"}


def warnings(changes=(), used=("x", "c"), config=None, **columns):
    data = {name: list(values) for name, values in (SOUND | columns).items()}
    for name, row, value in changes:
        data[name][row] = value
    table = make_table(data, roles=ROLES)
    made = split(table, SplitConfig(**config or {"column": "part"}), trains=True)
    checks = check_split(table, made, used)
    assert {check.code for check in checks} <= CHECKS.keys()
    return {check.code: check.message for check in checks if check.outcome == "warn"}


def test_a_sound_split_has_no_warning():
    assert warnings() == {}


@pytest.mark.parametrize(
    ("change", "code", "says"),
    [
        (("x", 6, 0), "duplicate-rows", "line 8 repeats"),
        (("x", 6, 0), "duplicate-rows", "stay on one side"),
        (("x", 296, 2), "duplicate-rows", "2 rows have a copy on another side"),
        (("x", 3, 0), "conflicting-labels", "line 2 and table, line 5"),
        (("c", 299, "new"), "unseen-category", '"c" on 1 row (such as "new")'),
        (("g", 299, 0), "group-overlap", "1 of 30 groups"),
        (("t", 299, SOUND["t"][249]), "time-overlap", "line 301: 1 of 50 test rows"),
    ],
)
def test_each_fault_gives_its_one_warning(change, code, says):
    found = warnings([change])
    assert list(found) == [code] and says in found[code]


def test_a_class_is_rare_by_its_test_rows():
    assert '"1" (19)' in warnings(label=[0, 1] * 125 + [1] * 19 + [0] * 31)["rare-class"]
    assert '"1" (0)' in warnings(label=[0, 1] * 125 + [0] * 50)["rare-class"]
    assert warnings(label=[0, 1] * 125 + [1] * 20 + [0] * 30) == {}


def test_columns_that_no_model_reads_do_not_count():
    assert warnings([("c", 299, "new")], used=("x",)) == {}
    assert warnings([("x", 6, 0)], used=()) == {}


def test_under_folds_a_category_in_one_fold_is_unseen():
    found = warnings([("c", 0, "new"), ("c", 1, "new")], config={"folds": 3})
    assert found.keys() == {"unseen-category", "time-overlap"}
    assert "on 2 rows" in found["unseen-category"]


def test_a_time_split_says_when_groups_span_it():
    found = warnings(config={"test": 0.2}, g=np.arange(ROWS) % 7)
    assert list(found) == ["group-overlap"] and "7 of 7 groups" in found["group-overlap"]
