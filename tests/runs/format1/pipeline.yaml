data:
  id: id
  path:
  - data.csv
model:
  formula: log(y) ~ poly(x, 2) + z + g
output:
  dir: published
  formats: []
split: {}
