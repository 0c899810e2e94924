"""The config's JSON Schema, in which the docstring below each key describes it.

pydantic can read those docstrings itself, but only as it defines a class, so in every command.
"""

import ast
import inspect
from itertools import pairwise
from typing import Any

from fourfold.config.root import Config
from fourfold.config.section import Section


def json_schema() -> dict[str, Any]:
    schema = Config.model_json_schema()
    for section in Section.__subclasses__():
        keys = schema["$defs"].get(section.__name__, schema)["properties"]
        for name, text in _docstrings(section).items():
            keys[section.model_fields[name].alias or name]["description"] = text
    return schema


def _docstrings(section: type[Section]) -> dict[str, str]:
    found = {}
    for pair in pairwise(ast.iter_child_nodes(ast.parse(inspect.getsource(section)).body[0])):
        match pair:
            case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                found[name] = inspect.cleandoc(text)
    return found
