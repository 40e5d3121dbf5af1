data:
  path: data.xlsx
variables:
  a: {reference: true}
model:
  formula: y ~ x + a + I(b == "true")
output:
  dir: published
  formats: []
