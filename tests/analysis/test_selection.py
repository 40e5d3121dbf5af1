"""The table of a selection's steps agrees with the model that it chose."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from regreport import analyze


@pytest.mark.parametrize(("criterion", "penalty"), [("aic", 2), ("bic", np.log(80))])
def test_the_last_step_has_the_weighted_models_own_criterion(criterion, penalty):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=80), "noise": rng.normal(size=80), "w": rng.uniform(1, 5, 80)})
    data["y"] = data.x + rng.normal(size=80) / np.sqrt(data.w)
    found = analyze(data, "y ~ x + noise", weights="w", selection={"method": "backward", "criterion": criterion})
    oracle = smf.wls(found.model.formula, data, weights=data.w).fit()
    expected = -2 * oracle.llf + penalty * (len(oracle.params) + 1)
    assert found.selection.steps[-1].criterion == approx(expected)
    assert getattr(found.fit, criterion) == approx(expected)
