"""The `checks` section: the user's own expectations, and what must not stop a run."""

from pydantic import JsonValue

from fourfold.config.section import Section, Text, Texts


class ChecksConfig(Section):
    suite: Text | None = None
    """A Great Expectations suite as JSON, relative to the config file."""
    expect: tuple[dict[str, JsonValue], ...] = ()
    """Expectations, each a `type` and its arguments."""
    allow: Texts = ()
    """Codes of checks that must not stop this run."""
