"""`pool_below` beside `impute`."""

import numpy as np
import pandas as pd
from pytest import approx

from regreport import analyze


def test_rare_and_new_levels_are_scored_as_the_pooled_one():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=90), "k": rng.choice(["p", "q"], 90)})
    data.loc[:11, "k"] = [f"rare{row // 2}" for row in range(12)]
    data["y"] = data.x + data.k.str.startswith("rare") + rng.normal(size=90)
    data.loc[30:45, "x"] = data.loc[50:53, "k"] = np.nan

    found = analyze(data, "y ~ x + k", pool_below=10, impute=3)
    assert found.rows.imputed == 20
    assert found.model.references == {"k": "p"}
    scored = found.predict(pd.DataFrame({"x": 0.0, "k": ["rare0", "unheard of"]}))
    expected = found.coefficients["Intercept"].estimate + found.coefficients["k[other]"].estimate
    assert scored.fitted.tolist() == approx([expected] * 2)
