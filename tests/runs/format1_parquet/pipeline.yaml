data:
  path: data
model:
  formula: y ~ .
output:
  dir: published
  formats: []
