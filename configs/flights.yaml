# Will a flight from New York arrive over 15 minutes late?
#   fourfold run configs/flights.yaml
name: late-flights

data:
  path: ../data/flights.csv   # relative to this file
  target: late
  positive: yes
  id: flight_id               # names the rows in the error tables; no model sees it
  # Training and test flights come from the same days, and so share their storms.
  # To see how a model does on days yet to come, test on the latest flights:
  # time: departure

# The one metric that picks the best model. The others are reported too.
metric: roc_auc

# A flight is called late when its score is at least this.
# Or let a rule choose: {maximize: f1}, {recall_at_least: 0.6}, {cost: {fp: 1, fn: 5}}
threshold: 0.5

# With no `models` section, five are trained: dummy, linear, decision_tree, random_forest and
# xgboost. Each is compared with the baseline.
baseline: linear

# Every metric is also given for each carrier, and for each airport in each month.
slices: [carrier, [origin, month]]

errors:
  # Your own kinds of mistake, as SQL conditions. They come before the built-in ones.
  categories:
    poor_visibility: visibility < 3

# Each hypothesis changes one thing, is compared with the unchanged model on the same rows,
# and gets a verdict: supported, refuted or inconclusive.
hypotheses:
  lower-threshold:
    statement: A lower threshold misses fewer late flights.
    model: xgboost
    change: {threshold: 0.35}
    metric: recall
    guard: {precision: 0.20}  # precision may fall by at most this
  shallow-tree:
    statement: A shallow tree overfits less, and so ranks flights better.
    model: decision_tree
    change: {params.max_depth: 2}
  no-destination:
    statement: With about 100 values, the destination adds more noise than signal.
    model: linear
    change: {drop: [destination]}

# Under `fourfold serve`, run at 02:00 every night and whenever the file changes.
schedule:
  cron: "0 2 * * *"
  timezone: America/New_York
  on_data_change: true
