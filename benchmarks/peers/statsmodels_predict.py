"""Score a CSV file with `get_prediction`, and write it with pandas. The fit to the few training rows takes no time.

Usage: python statsmodels_predict.py TRAIN.csv NEW.csv OUT.csv
"""

import sys

import pandas as pd
import statsmodels.formula.api as smf

train, new = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])
fit = smf.ols(f"y ~ {' + '.join(train.columns.drop('y'))}", train).fit()
new.join(fit.get_prediction(new).summary_frame()).to_csv(sys.argv[3], index=False)
