"""The order of the stages, for Prefect and for direct runs."""
