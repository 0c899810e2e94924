"""The template engine, set so that users' text stays text and stays short."""

import json
from pathlib import Path

import jinja2
from jinja2.utils import htmlsafe_json_dumps
from markupsafe import Markup

from fourfold.records.digits import digits
from fourfold.report import sentences, tables

MOST_CHARACTERS = 1_500


def _clipped(value: object) -> object:
    if type(value) is str and len(value) > MOST_CHARACTERS:
        return value[:MOST_CHARACTERS] + "…"
    return "" if value is None else value


def render(template: str, **context: object) -> str:
    return _ENVIRONMENT.get_template(template).render(context)


def as_json(value: object) -> Markup:
    """Compact, and safe inside a script element. Dataclasses become objects."""
    return htmlsafe_json_dumps(
        value, json.dumps, default=vars, ensure_ascii=False, separators=(",", ":")
    )


_ENVIRONMENT = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    # Compiling the templates takes longer than filling them in.
    bytecode_cache=jinja2.FileSystemBytecodeCache(),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    finalize=_clipped,
    trim_blocks=True,
    lstrip_blocks=True,
)
_ENVIRONMENT.globals.update(say=sentences, tables=tables)
_ENVIRONMENT.filters.update(
    digits=digits, percent=lambda share: "" if share is None else f"{share:.0%}"
)
