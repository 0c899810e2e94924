# A number to predict: how far will a patient's diabetes have progressed in a year?
#   fourfold run configs/diabetes.yaml
task: regression               # inferred if left out

data:
  path: ../data/diabetes.csv   # relative to this file
  target: progression

# The one metric that picks the best model. With mae, large misses would count for less.
metric: rmse

# Every metric is also given for each value of this column.
slices: [sex]

errors:
  # Predictions that miss by more than this go to over.csv and under.csv.
  tolerance: 75
  # Your own kinds of mistake, as SQL conditions.
  categories:
    high_bmi: bmi >= 30

hypotheses:
  interaction:
    statement: High BMI and high blood pressure together do more harm than their sum.
    model: linear
    change:
      # A new feature, computed from each row by SQL.
      derive: {bmi_by_pressure: bmi * blood_pressure}
