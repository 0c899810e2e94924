"""The YAML file: its sections, and how it is read."""
