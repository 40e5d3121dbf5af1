data:
  path: data.dta
  filter: t >= 661 and day < 18278
model:
  formula: y ~ x + t
output:
  dir: published
  formats: []
