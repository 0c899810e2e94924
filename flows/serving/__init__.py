"""Prefect's server, and what keeps runs going unattended."""
