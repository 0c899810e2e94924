# Ten labels and scores: few enough to check every number with a pencil.
#   fourfold run configs/ten-rows.yaml
data:
  path: ../data/ten-rows.csv   # relative to this file
  target: label                # with 0 and 1, the positive label is 1

models:
  # The scores are already in the table, so nothing is trained.
  classifier: {kind: supplied, score: score}

# A row is positive when its score is at least this: 4 TP, 1 FP, 1 FN and 4 TN.
threshold: 0.5

# Precision, recall and F1 are also given at each of these thresholds.
sweep: [0.3, 0.5, 0.7, 0.85]

hypotheses:
  # Recall rises from 0.8 to 1. That is one row, so the verdict is inconclusive.
  lower-threshold:
    statement: A lower threshold misses fewer positives.
    model: classifier
    change: {threshold: 0.3}
    metric: recall
