"""Where a model is wrong, and why."""
