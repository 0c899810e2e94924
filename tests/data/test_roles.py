import numpy as np
import pytest

from fourfold.faults import ConfigError, DataError
from tests.loading import csv_of, supplied, values

RANDOM = np.random.default_rng(0)
CODES = [f"C-{n:x}" for n in range(300)]
COLUMNS = [
    ("n", list(range(1, 301)), "counter"),
    ("n", [*range(300), 7], "counter"),
    ("n", list(range(5000, 5900, 3)), "counter"),
    ("No", [1, 2, 3], "counter"),
    ("Unnamed: 0", [0, 1, 2] * 9, "counter"),
    ("customer", CODES, "identifier"),
    ("customer_id", RANDOM.integers(10**9, size=300).tolist(), "identifier"),
    ("x", ["a"] * 30, "constant"),
    ("x", [None] * 30, "constant"),
    ("x", ["a", None] * 15, "feature"),
    ("x", [0] * 1500 + [1], "feature"),
    ("x", RANDOM.random(300).tolist(), "feature"),
    ("price", RANDOM.integers(10**6, size=300).tolist(), "feature"),
    ("age", list(range(100)), "feature"),
    ("x", list(range(18, 80)), "feature"),
    ("built", list(range(1750, 2026)), "feature"),
    ("store_id", [n % 12 for n in range(300)], "feature"),
    ("paid", RANDOM.integers(10**6, size=300).tolist(), "feature"),
]


@pytest.mark.parametrize(("name", "cells", "role"), COLUMNS)
def test_roles_are_inferred_whatever_the_order_of_rows(read, name, cells, role):
    shuffled = [cells[at] for at in np.random.default_rng(1).permutation(len(cells))]
    for ordered in (cells, shuffled):
        column = read(csv_of(**{name: ordered})).column(name)
        assert column.role == role
        assert (column.note is None) == (role == "feature")


def test_the_config_gives_roles_in_any_letter_case(read):
    config = {
        **supplied(score="P"),
        "split": {"column": "Side"},
        "threshold": {"cost": {"fp": 1, "fn": "Loss"}},
        "hypotheses": {"next": {"change": {"score": "Q"}}},
    }
    columns = dict.fromkeys(["p", "q", "side", "loss", "w", "who", "key", "gone"], (1, 1))
    table = read(csv_of(**columns), config=config, weight="W", group="Who", id="KEY ", drop="Gone")
    assert [column.role for column in table.columns] == [
        "target", "score", "score", "split", "cost", "weight", "group", "id", "ignored",
    ]  # fmt: skip


def test_an_identifier_can_be_dropped_or_made_a_feature(read):
    assert read(csv_of(x=CODES), drop="x").column("x").role == "ignored"
    assert read(csv_of(x=CODES), features="x").column("x").role == "feature"


def test_a_column_has_one_role(read):
    with pytest.raises(ConfigError, match=r'"label" is both data\.target and score'):
        read(csv_of(x=[1, 2]), config=supplied(score="label"))


def test_an_id_keeps_every_digit(read):
    ids = ["12345678901234567890", "12345678901234567891"]
    assert values(read(csv_of(x=ids), id="x"), "x") == ids


def test_infinite_features_are_missing_and_noted_but_scores_are_left_for_the_checks(read):
    table = read(csv_of(x=[0.5, np.inf], p=[0.5, np.inf]), config=supplied(score="p"))
    assert (values(table, "x"), values(table, "p")) == ([0.5, None], [0.5, np.inf])
    assert "infinite in 1 of" in table.column("x").note
    assert table.series(table.column("x").written_key).cast(str)[1] == "inf"


def test_a_weight_is_a_number(read):
    with pytest.raises(DataError, match='line 3: column "w" holds "x"'):
        read(csv_of(w=["1", "x"]), weight="w")


def test_incomplete_rows_stay_or_are_counted(read):
    content, config = "label,p\n1,0.9\n,0.8\n0,NaN\n0,0.1\n", supplied(score="p")
    kept = read(content, config=config)
    assert (kept.series("label").to_list(), values(kept, "p")[2]) == ([1, None, 0, 0], None)
    rest = read(content, config=config, incomplete="skip")
    assert (rest.rows, rest.skipped, rest.series("row").to_list()) == (2, 2, [1, 4])
    with pytest.raises(DataError, match="no rows left"):
        read("label,p\n1,\n,0.5\n", config=config, incomplete="skip")
