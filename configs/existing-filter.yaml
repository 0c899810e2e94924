# A model that you already have: its scores are in the table, and nothing is trained.
# Here it is a keyword filter for spam. The messages are invented and model-labelled.
#   fourfold run configs/existing-filter.yaml
data:
  path: ../data/messages.csv   # relative to this file
  target: spam
  positive: yes
  id: message_id
  text: [message]

models:
  # If you also logged the model's decisions, add `prediction: COLUMN`.
  filter: {kind: supplied, score: filter_score}

# One keyword scores 0.46, two 0.68 and three 0.81. So this blocks a message with two or more.
threshold: 0.5

# Precision, recall and F1 are also given at each of these thresholds.
sweep: [0.4, 0.5, 0.7]

# Every metric is also given for each language and each channel.
slices: [language, channel]

errors:
  # Your own kinds of mistake, as SQL conditions.
  categories:
    no_keyword: filter_score < 0.4

hypotheses:
  one-keyword:
    statement: Blocking on a single keyword catches more spam, and few real messages with it.
    model: filter
    change: {threshold: 0.4}
    metric: recall
    guard: {specificity: 0.05}   # at most 5 more of every 100 real messages may be blocked
