"""A suggested line of config can be pasted as it stands."""

import numpy as np
import pandas as pd
import pytest
import yaml

from regreport import analyze


@pytest.mark.parametrize("name", ["Patient #", "id: site", "@id"])
def test_the_advice_to_cluster_names_the_whole_column(name):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"x": rng.normal(size=24), "y": rng.normal(size=24), name: np.arange(24) // 2})
    (found,) = (own for own in analyze(data, "y ~ x", id=name).findings if own.code == "repeated_ids")
    assert yaml.safe_load(found.remedy) == {"cluster": name}
