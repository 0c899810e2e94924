"""The `report` section."""

from pydantic import NonNegativeInt

from fourfold.config.section import Section


class ReportConfig(Section):
    examples: NonNegativeInt = 500
    """The most error rows shown per model. 0 keeps input rows out of the page and the artifacts."""
