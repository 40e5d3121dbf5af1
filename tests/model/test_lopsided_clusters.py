"""The default test where one of two treated clusters is much the larger."""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from benchmarks.clusters import sandwich
from regreport import analyze


def test_auto_holds_its_level_where_the_usual_df_do_not():
    rng, cluster = np.random.default_rng(0), np.repeat(np.arange(10), [60, 4, 5, 6, 5, 4, 8, 5, 6, 7])
    responses = 0.55 * rng.normal(size=(10, 3000))[cluster] + 0.84 * rng.normal(size=(len(cluster), 3000))
    design = np.column_stack([np.ones(len(cluster)), cluster < 2])
    frame = pd.DataFrame({"c": cluster, "t": design[:, 1], "y": responses[:, 0]})
    estimates, errors = sandwich(design, cluster, responses, "cr2")
    rates = {}
    for kind in ("auto", "cr2"):
        df = analyze(frame, "y ~ t", cluster="c", standard_errors=kind).coefficients[1].df
        rates[kind] = np.mean(np.abs(estimates) > stdtrit(df, 0.975) * errors)
    assert rates["auto"] < 0.06 < 0.08 < rates["cr2"]
