import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold.data.labels import distinct_labels, match_label
from fourfold.faults import ConfigError, DataError
from tests.loading import csv_of, supplied, values


def labelled(labels, **columns):
    return csv_of(label=labels, x=[0] * len(labels), **columns)


@pytest.mark.parametrize(
    ("labels", "classes", "indices"),
    [
        (["Yes", "yes ", "No", "Yes"], ("No", "Yes"), [1, 1, 0, 1]),
        (["1", "1.0", "1,0", "0"], ("0", "1"), [1, 1, 1, 0]),
        (["+1", "-1"], ("-1", "1"), [1, 0]),
        (["TRUE", "False"], ("False", "TRUE"), [1, 0]),
        (["yes", "yes", "1", "no"], ("no", "yes"), [1, 1, 1, 0]),
        (["0", "0"], ("0", "1"), [0, 0]),
        (["Yes", "Yes"], ("no", "Yes"), [1, 1]),
        (["10", "9", "2"] * 2, ("2", "9", "10"), [2, 1, 0] * 2),
        (["-1", "0", "1"] * 2, ("-1", "0", "1"), [0, 1, 2] * 2),
        (["01", "001", "02"], ("001", "01", "02"), [1, 0, 2]),
        (["None", "Mild", "Bad", None], ("Bad", "Mild", "None"), [2, 1, 0, None]),
    ],
)
def test_classes_and_their_spellings(read, labels, classes, indices):
    table = read(labelled(labels))
    assert (table.classes, table.series("label").to_list()) == (classes, indices)
    assert table.task == ("binary" if len(classes) == 2 else "multiclass")
    assert values(table, "label") == [None if at is None else classes[at] for at in indices]


@pytest.mark.parametrize("classes", [3, 4, 5, 64, 65, 300])
def test_each_row_gets_its_own_class_among_many(read, classes):
    labels = [*range(classes)] * 2
    assert read(labelled(labels)).series("label").to_list() == labels


def test_minus_one_beside_true_and_false_is_refused_with_its_line(read):
    with pytest.raises(DataError, match=r'line 5: column "label" holds "-1", which is spelt as no'):
        read(labelled(["true", "false", "false", "-1"]), incomplete="skip")


def test_an_empty_target_or_prediction_is_left_for_the_checks(read):
    assert read(labelled([None] * 3)).series("label").to_list() == [None] * 3
    table = read(labelled([0, 1], p=[None] * 2), config=supplied(prediction="p"))
    assert values(table, "p") == [None] * 2


@given(st.permutations(["Cat", "cat", "CAT", "dog", "2.0", "2"]))
def test_the_spelling_kept_does_not_depend_on_order(spellings):
    assert distinct_labels(dict.fromkeys(spellings, 1)) == ["2", "CAT", "dog"]


def test_labels_match_as_text_number_or_truth():
    assert match_label(" FRAUD", ["ok", "fraud"]) == 1
    assert match_label("2.0", ["1", "2"]) == match_label("true", ["0", "1"]) == 1
    assert match_label("-1", ["0", "1"]) is match_label("1,000", ["0", "1"]) is None


@pytest.mark.parametrize(
    ("name", "labels", "task"),
    [
        ("y", [1.5, 2.5, 3.5], "regression"),
        ("y", list(range(30)) * 3, "regression"),
        ("y", [10, 25, 40], "regression"),
        ("y", [1, 2, 3, 4, 5] * 3, "multiclass"),
        ("class_id", list(range(30)) * 3, "multiclass"),
    ],
)
def test_the_task_of_a_numeric_target(read, name, labels, task):
    content = csv_of(**{name: labels})
    assert read(content, target=name).task == task
    for stated in ("regression", "multiclass"):
        assert read(content, target=name, config={"task": stated}).task == stated


def test_the_positive_label_comes_last_even_if_it_is_absent(read):
    assert read(labelled(["fraud", "ok"]), positive="FRAUD").classes == ("ok", "fraud")
    assert read(labelled(["0", "1"]), positive=0).classes == ("1", "0")
    assert read(labelled(["ok", "ok"]), positive="fraud").classes == ("ok", "fraud")
    assert read(labelled(["fraud"]), positive="fraud").classes == ("not fraud", "fraud")


def test_supplied_columns_inform_the_task(read):
    grades = [1, 2, 3] * 2
    guessed = read(labelled(grades, p=[1.2] * 6), config=supplied(prediction="p"))
    assert guessed.task == "regression"
    scored = read(
        labelled(["a"], p=[1], q=[0]), config=supplied(score={"A": "p", "b": "q", "c": "x"})
    )
    assert (scored.task, scored.classes) == ("multiclass", ("a", "b", "c"))


def test_predictions_are_spelt_as_the_classes(read):
    config = supplied(prediction="p")
    assert values(read(labelled(["Yes", "No"], p=[0.0, 1.0]), config=config), "p") == ["No", "Yes"]
    table = read(labelled(["a", "b", "c"], p=["A ", "z", None]), config=config)
    assert (table.classes, values(table, "p")) == (("a", "b", "c", "z"), ["a", "z", None])


@pytest.mark.parametrize(
    ("labels", "keys", "error", "says"),
    [
        (["fraud", "ok"], {}, ConfigError, '"fraud" and "ok".*data.positive'),
        ([1, 2], {}, ConfigError, "data.positive"),
        (["fraud", "ok"], {"positive": "frad"}, ConfigError, '"frad".*"fraud" and "ok"'),
        (["a", "b", "c", "a", "b"], {"positive": "a"}, DataError, 'line 4.*"c", a third label'),
        (["ok", "ok"], {}, DataError, 'every row of "label" is "ok"'),
        (["0", "1"] * 9 + ["x"], {}, DataError, 'line 20.*"x"'),
        (["yes", "no"] * 60 + ["yse"], {}, DataError, 'line 122.*"yse", a third label'),
        (["a", "b"], {"config": {"task": "regression"}}, DataError, "line 2.*not a number"),
        ([f"c{n}" for n in range(2001)], {}, DataError, "limit of 2,000"),
        (["2026-01-01", "2026-01-02"], {}, ConfigError, "holds times"),
    ],
)
def test_targets_that_cannot_be_judged(read, labels, keys, error, says):
    with pytest.raises(error, match=f"(?s){says}"):
        read(labelled(labels), **keys)


@pytest.mark.parametrize(
    ("labels", "predictions"), [([0, 1], [0.2, 0.9]), (["a", "b", "c"], [0, 1, 2])]
)
def test_predictions_that_are_no_labels_are_refused(read, labels, predictions):
    with pytest.raises(DataError, match='line 2: column "p"'):
        read(labelled(labels, p=predictions), config=supplied(prediction="p"))


@pytest.mark.parametrize(
    ("classes", "present"),
    [("abc", "bc"), ("abc", "b"), (("-1", "0", "1"), ("-1", "1")), ("012", "01"), ("012", "12")],
)
def test_scored_classes_are_the_same_whichever_have_rows(read, classes, present):
    columns = {f"p{label}": [0.3] * len(present) for label in classes}
    config = supplied(score={label: f"p{label}" for label in classes})
    table = read(labelled(list(present), **columns), config=config)
    assert (table.task, table.classes) == ("multiclass", tuple(classes))
    assert [table.classes[index] for index in table.label] == list(present)


def test_labels_that_hardly_repeat_are_classes_only_if_the_task_says_so(read):
    content = labelled([f"{number}.5 kg" for number in range(40)])
    with pytest.raises(DataError, match="40 labels in 40 rows"):
        read(content)
    assert len(read(content, config={"task": "multiclass"}).classes) == 40


def test_na_beside_yes_and_no_is_a_missing_label(read):
    table = read(labelled(["YES", "NO", "NA"]), incomplete="skip")
    assert (table.classes, table.skipped) == (("NO", "YES"), 1)
