import json

import jsonschema
import pytest

from fourfold.config.yaml_text import parse
from tests.runs import ROOT, command

DATA = {"path": "t.csv", "target": "y"}


@pytest.fixture
def validator(capsys):
    return jsonschema.Draft202012Validator(json.loads(command(capsys, "schema")[1]))


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda p: p.stem)
def test_editors_accept_the_examples(path, validator):
    assert list(validator.iter_errors(parse(path.read_bytes(), path.name).value)) == []


def test_editors_accept_the_short_forms_and_refuse_a_misspelt_key(validator):
    assert validator.is_valid({"data": DATA | {"positive": 1, "drop": "a"}, "slices": ["a", ["b"]]})
    assert not validator.is_valid({"data": DATA, "treshold": 0.3})
