by: g
data:
  path:
  - data.csv
gates:
- findings.count <= 1
model:
  formula: y ~ x
output:
  dir: published
  formats: []
  keep_runs: 0
report:
  row_level: false
