compare:
  Larger: y ~ x + z
data:
  path: data.csv
model:
  formula: y ~ x
output:
  dir: published
  formats: []
  keep_runs: 0
