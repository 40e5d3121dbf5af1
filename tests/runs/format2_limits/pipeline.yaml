data: {path: data.csv}
variables:
  diet: {fill: median}
model:
  formula: log(height) ~ ns(age, 2) + diet + town
  pool_below: 8
centiles: age
split: {train: 0.8, refit: true}
output: {dir: published, formats: [], keep_runs: 0}
