data:
  filter: id != "r5"
  id: id
  path:
  - data.csv
model:
  cluster: c
  formula: log(y) ~ ns(x, 3) + g
  weights: w
output:
  dir: published
  formats: []
  keep_runs: 0
report:
  row_level: false
