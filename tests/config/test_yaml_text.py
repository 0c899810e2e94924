import pytest
from hypothesis import given
from hypothesis import strategies as st

from fourfold.config.yaml_text import parse, to_yaml
from fourfold.faults import ConfigError

values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(10**17), 10**17)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
    | st.sampled_from(["yes", "007", "1e3", "nULL", "<<", "2013-11-01", "1_000", "~", "="]),
    lambda inner: st.lists(inner) | st.dictionaries(st.text() | st.just("<<"), inner),
    max_leaves=12,
)


@given(values)
def test_what_is_written_reads_back(value):
    assert parse(to_yaml({"key": value}), "x").value == {"key": value}


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("yes", "yes"),
        ("No", "No"),
        ("007", "007"),
        ("2013-11-01", "2013-11-01"),
        ("12:30", "12:30"),
        ("1e-3", 0.001),
        (".5", 0.5),
        ("TRUE", True),
        ("'1'", "1"),
        ("-1", -1),
    ],
)
def test_plain_values(written, value):
    read = parse(f"key: {written}", "x").value["key"]
    assert (read, type(read)) == (value, type(value))


def test_a_merged_key_gives_way_to_a_written_one():
    assert parse("a: &a {x: 1, y: 1}\nb: {y: 2, <<: *a}", "x").value["b"] == {"x": 1, "y": 2}


BOMB = "a0: &a0 [x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("a: 1\nb: 2\na: 3", 'line 3: "a" is given twice'),
        ("a:\n\tb: 1", "line 2: not valid YAML"),
        (BOMB, "aliases"),
        ("a: &a [*a]", "aliases"),
        ("[" * 100_000, "nesting depth"),
        ("a: é".encode("cp1252"), "UTF-8"),
    ],
    ids=["twice", "tab", "aliases", "cycle", "nesting", "encoding"],
)
def test_refusals(text, says):
    with pytest.raises(ConfigError, match=says):
        parse(text, "x.yaml")
