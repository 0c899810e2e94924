"""The parts of result.json. Stored runs must keep opening, so a new field needs a default."""
