data: {path: data.csv}
model:
  formula: sales ~ price + lag(sales, 1, by=shop)
  absorb: shop
  cluster: shop
  order: day
monitor: true
gates: fit.root_mse < 1.5 * previous.fit.root_mse
output: {dir: published, formats: [], keep_runs: 0}
