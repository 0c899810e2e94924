"""What both sides of a job compute."""

THRESHOLD = 0.5
BINARY = ("roc_auc", "average_precision", "precision", "recall", "f1")
BOUNDED = ("roc_auc", "f1", "average_precision")
PER_SLICE = ("roc_auc", "precision", "recall", "f1")
RESAMPLES, TIMED_RESAMPLES = 1000, 200
PLANTED = {"c0", "c1"}
KINDS = ("linear", "decision_tree", "random_forest", "xgboost")
