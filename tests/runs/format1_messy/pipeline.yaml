data:
  path:
  - data.csv
gates:
- findings.count >= 1
- fit.n == 24
model:
  cluster: c
  formula: y ~ x + g + dose + day
output:
  dir: published
  formats: []
  keep_runs: 0
report:
  css: own.css
