"""Cases that strain a page."""

import numpy as np
import pandas as pd

from tests.support import sample


def wide():
    """Forty predictors with 60-character names, a 50-level factor, extreme scales and several scripts."""
    rng = np.random.default_rng(0)
    stems = [
        "Συγκέντρωση ουσίας στο αίμα μετά",
        "Концентрация вещества в крови после",
        "a_name_with_no_space_to_break_at",
    ]
    names = [f"{stems[i % 3]}{'_' * 60}"[:57] + f"{i:03}" for i in range(40)]
    x = rng.normal(3, 1, (900, 40))
    frame = pd.DataFrame(x * np.logspace(-9, 12, 40), columns=names)
    frame["site"] = [f"Site {i % 50} of the northern coastal district" for i in range(900)]
    frame["id"] = [f"{i:036}" for i in range(900)]
    return frame.assign(**{"Y" * 60: 1e9 * (x @ rng.normal(size=40) + x[:, 1] ** 2 + rng.standard_t(3, 900))})


SMALL = sample(40)
DEGENERATE = {
    "intercept only": (SMALL, "y ~ 1", "no F test"),
    "perfect": (SMALL.assign(y=2 * SMALL.x + 1), "y ~ x + z", "no tests can be computed"),
    "constant response": (SMALL.assign(y=7), "y ~ x", "same value in every row"),
    "one residual df": (SMALL[:4], "y ~ x + z", "only 1 residual degree of freedom"),
    "two rows": (SMALL[:2], "y ~ 1", "cannot be assessed"),
    "one-member level": (SMALL.assign(g=["lone", *SMALL.g[1:]]), "y ~ x + g", "Only one row has g: lone"),
    "through the origin": (SMALL, "y ~ 0 + x", "Uncentred"),
    "factors only": (SMALL.assign(h=SMALL.t % 2), "y ~ g * C(h)", "How the fitted value changes"),
}
