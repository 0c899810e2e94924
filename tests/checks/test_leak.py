import numpy as np
import polars as pl
import pytest
from sklearn import datasets

from fourfold.checks import leak
from fourfold.checks.leak import target_leak
from tests.tables import make_table

ROWS = 3000
RANDOM = np.random.default_rng(0)
A, B, C, NOISE = RANDOM.normal(size=(4, ROWS))
CHANCE = RANDOM.random(ROWS)
YES = (A + B > 0.8).astype(int)
RARE = (CHANCE < 0.01).astype(int)
KIND = np.digitize(A + B, [-1, 0, 1])
AMOUNT = np.exp(A + B)
ITEMS = {f"q{number:02}": RANDOM.integers(0, 5, ROWS) for number in range(30)}
PRICE, COUNT = np.round(20 * np.exp(C), 2), ITEMS["q00"] + 1
LEVEL = np.exp(np.floor(CHANCE * 30) / 3 + C / 500)
MANY = {f"n{number}": RANDOM.normal(size=ROWS) for number in range(100)}


def off(values, share=0.01):
    return np.where(share > CHANCE, values[::-1], values)


def gaps(values, where):
    return pl.Series(np.where(where, np.nan, values), nan_to_null=True)


def check(label, features, rows=ROWS):
    levels = len(np.unique(label))
    task = "regression" if label.dtype.kind == "f" else "binary" if levels == 2 else "multiclass"
    data = pl.DataFrame({"label": label, "other": NOISE[::-1], **features}).head(rows)
    return target_leak(make_table(data, task=task), ("other", *features))


STOPS = {
    "copy": (YES, {"x": YES}),
    "zero for one class": (YES, {"x": YES * np.exp(C)}),
    "no reason for one class": (YES, {"x": np.where(YES, ITEMS["q00"].astype(str), "none")}),
    "copy of a rare class": (RARE, {"x": RARE}),
    "words": (YES, {"x": np.where(YES, "gone", "here")}),
    "words, a few off": (YES, {"x": off(np.where(YES, "gone", "here"), 0.02)}),
    "copy with gaps": (YES, {"x": gaps(YES, CHANCE < 0.2)}),
    "filled only for one class": (YES, {"x": gaps(C, YES == 0)}),
    "cut-off": ((C > 0.5).astype(int), {"x": C}),
    "cut-off on whole numbers": ((np.round(C * 30) > 15).astype(int), {"x": np.round(C * 30)}),
    "cut-off on a rating": ((ITEMS["q00"] > 2).astype(int), {"x": ITEMS["q00"]}),
    "cut-off, a few off": (off((C > 0.5).astype(int), 0.02), {"x": C}),
    "bins": (KIND, {"x": A + B}),
    "classes renumbered": (KIND, {"x": np.array([7, 2, 9, 4])[KIND]}),
    "one-hot classes": (KIND, {f"is{k}": (k == KIND) * 1 for k in (1, 2, 3)}),
    "other units": (AMOUNT, {"x": AMOUNT * 1.8 + 32}),
    "logarithm": (AMOUNT, {"x": -np.log(AMOUNT)}),
    "logarithm, a few off": (AMOUNT, {"x": off(np.log(AMOUNT))}),
    "rounded": (A * 100, {"x": np.round(A * 100)}),
    "grades": (KIND * 1.0, {"x": np.array(list("dbca"))[KIND]}),
    "sum": (A + B, {"a": A, "b": B}),
    "sum, a few off": (off(A + B), {"a": A, "b": B}),
    "sum with wild targets": (np.where(CHANCE < 0.005, 99999, A + B), {"a": A, "b": B}),
    "sum with wild terms": (A + B, {"a": np.where(CHANCE < 0.005, 99999, A), "b": B}),
    "sum with gaps": (A + B, {"a": gaps(A, CHANCE < 0.1), "b": B}),
    "sum of mostly zeros": (RARE * (AMOUNT + C), {"a": RARE * AMOUNT, "b": RARE * C}),
    "combination in cents": (np.round(50 * A - 7 * B + 3, 2), {"a": A, "b": B}),
    "sum with a small term": (1000 * A + 5 * B, {"a": A, "b": B}),
    "thirty terms": (sum(ITEMS.values()) * 1.0, ITEMS),
    "product": (PRICE * COUNT, {"price": PRICE, "count": COUNT}),
    "product in cents, with tax": (np.round(PRICE * COUNT * 1.19, 2), {"a": PRICE, "b": COUNT}),
    "product with zeros": (PRICE * ITEMS["q01"], {"a": PRICE, "b": ITEMS["q01"]}),
    "product with signs, a few off": (off(A * B), {"a": A, "b": B}),
    "product with gaps": (A * B, {"a": gaps(A, CHANCE < 0.1), "b": B}),
    "ratio": (PRICE / AMOUNT, {"a": PRICE, "b": AMOUNT}),
    "ratio to a square": (PRICE / AMOUNT**2, {"a": PRICE, "b": AMOUNT}),
    "two leaks": (A + B, {"x": A + B, "a": A, "b": B}),
}

GOES_ON = {
    "strong number": (YES, {"x": YES * 5 + NOISE}),
    "classes far apart": (YES, {"x": YES * 12 + NOISE}),
    "classes far apart, rounded": (YES, {"x": np.round(YES * 20 + NOISE)}),
    "steep boundary": ((C + 0.05 * NOISE > 0).astype(int), {"x": C}),
    "strong flag": (YES, {"x": YES ^ (np.arange(ROWS) % 35 == 0)}),
    "unrelated rare flag": (RARE, {"x": RARE[::-1]}),
    "rarely empty": (RARE, {"x": gaps(C, RARE[::-1] == 1)}),
    "unique names": (YES, {"x": np.arange(ROWS).astype(str)}),
    "names in pairs": (np.repeat(YES[::2], 2), {"x": (np.arange(ROWS) // 2).astype(str)}),
    "a patient's visits": (np.repeat(YES[::10], 10), {"x": (np.arange(ROWS) // 10).astype(str)}),
    "unique names and amounts": (AMOUNT, {"x": np.arange(ROWS).astype(str)}),
    "correlation 0.9999": (A, {"x": A + 0.014 * NOISE}),
    "heavy tails": (np.exp(3 * A), {"x": np.exp(3 * A + 0.05 * NOISE)}),
    "good formula": (A + B + 0.02 * NOISE, {"a": A, "b": B}),
    "good product": (PRICE * COUNT * (1 + 0.02 * NOISE), {"a": PRICE, "b": COUNT}),
    "a product, if anything": (YES * PRICE * COUNT, {"a": PRICE, "b": COUNT}),
    "known size, unknown sign": (np.sign(A) * PRICE, {"a": PRICE, "b": COUNT}),
    "a product, won or lost": (np.sign(A) * PRICE * COUNT, {"a": PRICE, "b": COUNT}),
    "the last two prices": (
        LEVEL * (1 + NOISE / 1000),
        {"a": LEVEL * (1 + A / 1000), "b": LEVEL * (1 + B / 1000)},
    ),
    "mostly zeros": (RARE * AMOUNT, {"a": A, "b": B}),
    "two-valued feature": (A + 50 * YES, {"x": YES}),
    "often equal": (AMOUNT, {"x": off(AMOUNT, 0.15)}),
    "wide": (A, MANY),
    "huge cells": (A, {"x": B * 1e300}),
    "empty and constant": (YES, {"x": gaps(A, CHANCE < 2), "y": A * 0}),
}


@pytest.mark.parametrize("case", STOPS)
def test_a_leak_stops_and_is_named(case):
    label, features = STOPS[case]
    found = check(label, features)
    assert (found.outcome, set(found.columns)) == ("fail", set(features))
    assert f'"{min(features)}"' in found.message and "data.drop" in found.message


@pytest.mark.parametrize("rows", [5, 60, ROWS])
@pytest.mark.parametrize("case", GOES_ON)
def test_a_merely_strong_feature_does_not_stop(case, rows):
    assert check(*GOES_ON[case], rows).outcome != "fail"


@pytest.mark.parametrize("rows", [60, ROWS])
def test_only_the_terms_are_named_in_a_wide_table(rows):
    assert check(A + 2 * B, MANY | {"a": A, "b": B}, rows).columns == ("a", "b")


def test_a_copy_stops_on_a_small_table_but_not_on_a_tiny_one():
    assert check(YES, {"x": YES}, 60).outcome == check(A, {"x": A}, 40).outcome == "fail"
    assert check(YES, {"x": YES}, 12).outcome == "pass"


def test_a_feature_that_determines_the_target_warns():
    assert check(*GOES_ON["classes far apart"]).outcome == "warn"


@pytest.mark.parametrize("name", ["iris", "wine", "breast_cancer", "digits", "diabetes"])
def test_easy_public_tables_go_on(name):
    inputs, label = getattr(datasets, f"load_{name}")(return_X_y=True)
    features = {str(number): values for number, values in enumerate(inputs.T)}
    for target, task in ((label, "regression"), (label == label[0], "binary")):
        table = make_table(features | {"label": target}, task=task)
        assert target_leak(table, tuple(features)).outcome != "fail"


def test_a_sample_keeps_a_rare_class_and_says_so(monkeypatch):
    monkeypatch.setattr(leak, "SAMPLE_ROWS", 300)
    found = check(RARE, {"x": RARE})
    assert found.outcome == "fail" and "sample of" in found.message


def test_a_column_that_no_model_reads_is_no_leak():
    table = make_table({"label": YES, "x": YES, "a": A})
    assert target_leak(table, ("a",)).outcome == "pass"
    assert target_leak(table, ()).outcome == "skip"


def test_a_target_too_large_to_square():
    assert check(AMOUNT * 1e200, {"x": A}).outcome == "pass"
