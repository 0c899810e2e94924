# Free text: is this message, in English or Korean, spam?
# The messages are invented and model-labelled.
#   fourfold run configs/messages.yaml
data:
  path: ../data/messages.csv   # relative to this file
  target: spam
  positive: yes
  id: message_id
  text: [message]              # read as word and character n-grams; inferred if left out
  drop: [filter_score]         # another model's output: see existing-filter.yaml

models:
  dummy: {kind: dummy}         # ignores the inputs: the score to beat
  linear: {kind: linear}
  forest: {kind: random_forest}
baseline: linear

# Blocking a real message (a false positive) is taken to be three times as bad as letting spam
# through. Each model gets the threshold that costs least.
threshold: {cost: {fp: 3, fn: 1}}

# Every metric is also given for each language and each channel.
slices: [language, channel]

errors:
  # Your own kinds of mistake, as SQL conditions.
  categories:
    has_link: message LIKE '%.example%'

hypotheses:
  no-channel:
    statement: The channel only distracts the model from the words.
    model: linear
    change: {drop: [channel]}
