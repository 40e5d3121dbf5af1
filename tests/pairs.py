"""A small panel, features that can be laid over one another, and statsmodels' fit of any mix of them."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

import regreport

LAG = "lag(y, 1, by=unit)"


def panel(units=8, days=15, seed=0):
    """A row for each unit and day. Only `m` has gaps, and no two numbers in it are alike."""
    rng, n = np.random.default_rng(seed), units * days
    unit, t = np.tile(np.arange(units), days), np.repeat(np.arange(days), units)
    frame = pd.DataFrame({"x": rng.normal(10, 2, n), "m": rng.normal(5, 1, n), "w": rng.uniform(0.5, 3, n)})
    frame["g"] = rng.permutation(np.resize(["a", "b", "c"], n))
    frame["y"] = 30 + 2 * frame.x + 1.5 * (frame.g == "b") + rng.normal(size=units)[unit] + rng.normal(size=n)
    return frame.round(6).assign(
        m=lambda d: d.m.mask(d.index % 7 == 3),
        id=[f"case{row}q" for row in range(n)],
        unit=[f"firm{own}q" for own in unit],
        site=np.where(unit % 2, "north", "south"),
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(t, "D"),
    )


@dataclass(frozen=True)
class Mix:
    settings: dict = field(default_factory=dict)
    terms: tuple = ()
    logged: bool = False

    def __add__(self, other):
        return Mix(self.settings | other.settings, self.terms + other.terms, self.logged or other.logged)

    @property
    def formula(self):
        return f"{'log(y)' if self.logged else 'y'} ~ {' + '.join(('x', 'g', *self.terms))}"

    def run(self, data, folder):
        data.to_csv(folder / "data.csv", index=False)
        files = {"data.path": str(folder / "data.csv"), "output.dir": str(folder / "out"), "output.formats": []}
        return regreport.run(files | {"data.id": "id", "model.formula": self.formula} | self.settings)

    def oracle(self, data):
        """With dummies for what is absorbed. Under `impute` it has the complete rows alone."""
        data = data.assign(earlier=data.sort_values("day").groupby("unit").y.shift())
        if "split.last" in self.settings:
            data = data[data.day <= data.day.max() - pd.Timedelta(self.settings["split.last"].upper())]
        absorbed = "".join(f" + C({name})" for name in self.settings.get("model.absorb", []))
        formula = self.formula.replace("log(", "np.log(").replace(LAG, "earlier") + absorbed
        return smf.wls(formula, data, weights=data.eval(self.settings.get("model.weights", "x / x"))).fit()


FEATURES = {
    "focus": Mix({"focus": "g"}),
    "impute": Mix({"model.impute": 3}, ("m",)),
    "cluster": Mix({"model.cluster": "unit", "model.standard_errors": "cluster"}),
    "absorb": Mix({"model.absorb": ["unit"]}),
    "weights": Mix({"model.weights": "1 / w"}),
    "split": Mix({"model.order": "day", "split.last": "1d"}),
    "lag": Mix({"model.order": "day"}, (LAG,)),
    "by": Mix({"by": "site"}),
    "monitor": Mix({"model.order": "day", "monitor": True}),
    "centiles": Mix({"centiles": "x"}),
    "selection": Mix({"model.selection": "backward"}),
    "private": Mix({"report.row_level": False}),
    "log": Mix(logged=True),
    "word": Mix({"output.formats": ["html", "docx", "csv", "xlsx"]}),
}


def mix(names):
    return sum(map(FEATURES.get, names.split()), Mix())
