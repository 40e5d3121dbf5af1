data: {path: data.csv}
variables:
  arm: {reference: control}
model:
  formula: after ~ arm + before + sex
  impute: 5
focus: {variable: arm, randomised: true, within: sex}
compare: {Crude: after ~ arm}
output: {dir: published, formats: [], keep_runs: 0}
