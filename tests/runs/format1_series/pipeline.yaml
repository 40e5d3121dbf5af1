compare:
  Small: y ~ x
data:
  path:
  - data.csv
model:
  formula: y ~ x + z + w
  order: t
  selection: stepwise
  standard_errors: hac
output:
  dir: published
  formats: []
  keep_runs: 0
report:
  row_level: false
split: {}
