# Three classes: which variety is this wine, given its chemistry?
#   fourfold run configs/wine.yaml
data:
  path: ../data/wine.csv   # relative to this file
  target: variety          # three labels, so the task is multiclass

# 178 rows are too few to set test rows aside. Each is scored by a model trained on the other folds.
split: {folds: 5}

# In multiclass, f1 is the mean over the classes, so a small class counts as much as a large one.
metric: f1

# Name the models to train only these, in place of the default five.
models:
  dummy: {kind: dummy}     # ignores the inputs: the score to beat
  linear: {kind: linear}
  tree: {kind: decision_tree}
  forest: {kind: random_forest}
baseline: linear

hypotheses:
  forest-for-tree:
    statement: A forest tells the varieties apart better than one tree.
    model: tree
    change: {kind: random_forest}
