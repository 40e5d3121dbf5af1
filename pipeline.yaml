# The example analysis. Run it with `make report`; docs/config.md lists every setting.
title: The body mass of Antarctic penguins

data:
  path: data/penguins.csv # Palmer penguins (CC0); see data/README.md

variables: # optional: how the report names things
  body_mass_g: {label: Body mass, unit: g}
  flipper_length_mm: {label: Flipper length, unit: mm, per: 10} # also state the effect of 10 mm
  bill_depth_mm: {label: Bill depth, unit: mm}
  species: {label: Species, reference: Adelie}
  sex: {label: Sex}

model:
  response: body_mass_g
  predictors: [flipper_length_mm, bill_depth_mm, species, sex]
  # or, in place of those two:  formula: log(body_mass_g) ~ flipper_length_mm + species * sex
  hypotheses:
    - flipper_length_mm = 20
    - species[Chinstrap] = 0, species[Gentoo] = 0

split:
  train: 0.7 # the other rows test the model
  seed: 1

output:
  dir: outputs
  formats: [html, pdf, csv]
