"""Statistical methods that know nothing of models or tables."""
