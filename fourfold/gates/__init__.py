"""Gates, drift and the comparison with a reference run."""
