"""A daily series, and a folder in which it is reported night after night."""

import numpy as np
import pandas as pd

from regreport import pipeline
from regreport.config.loading import load_config
from tests.support import load, write_config

START = 300


def series(n=400, seed=0):
    """Errors of about 50 that run in spells, around a level of about 1,000."""
    rng = np.random.default_rng(seed)
    errors = rng.normal(0, 43, n)
    for day in range(1, n):
        errors[day] += 0.5 * errors[day - 1]
    temp = 15 + 8 * np.sin(np.arange(n) / 58) + rng.normal(0, 2, n)
    sky = rng.choice(["clear", "cloud", "rain"], n)
    riders = 800 + 15 * temp - 120 * (sky == "rain") + errors
    days = pd.date_range("2023-01-01", periods=n).strftime("%Y-%m-%d")
    return pd.DataFrame({"day": days, "temp": temp.round(1), "sky": sky, "riders": riders.round()})


def changed(data, rows, **columns):
    """With each function applied to its column in these rows."""
    data = data.copy()
    for name, change in columns.items():
        data.loc[data.index[rows], name] = change(data[name].iloc[rows])
    return data


class Nights:
    def __init__(self, folder, monkeypatch, **settings):
        self.folder, self.monkeypatch = folder, monkeypatch
        self.settings = {"formula": "riders ~ temp + sky", "model": {"order": "day"}, "monitor": {"max_age": "3d"}}
        self.settings |= settings

    def run(self, data, late=0, if_changed=False, **settings):
        """At dawn after the last day of the data, or so many days later. Gives the exit status and `monitor`."""
        dawn = pd.Timestamp(data.day.max(), tz="UTC") + pd.Timedelta(days=1 + late, hours=5)
        self.monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(dawn.timestamp())))
        config = write_config(self.folder, data, **self.settings | settings)
        status = pipeline.run(load_config(config), None, str, None, if_changed).exit_status
        self.results = load(self.folder / "outputs" / "results.json")
        return status, self.results.get("monitor")

    def said(self, code):
        return next(own["message"] for own in self.results["findings"] if own["code"] == code)

    def verify(self):
        return pipeline.reproduce(load_config(self.folder / "pipeline.yaml"), None, str)[0]
