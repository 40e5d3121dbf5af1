"""A report of each purpose, ready for a back end."""

import os
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd

from regreport.backends.table import BACKENDS, Material
from tests.support import PENGUINS, reference, run, sample

MASS = {
    "body_mass_g": {"label": "Body mass", "unit": "g"},
    "flipper_length_mm": {"label": "Flipper length", "unit": "mm"},
    "bill_depth_mm": {"label": "Bill depth", "unit": "mm"},
}


def prediction(publish):
    publish(PENGUINS, "body_mass_g ~ flipper_length_mm + bill_depth_mm + species + sex", variables=MASS, split={})


def many_terms(publish):
    rng, data = np.random.default_rng(1), sample(700, 1)
    data["district"] = [f"Northern district {row % 60}" for row in data.t]
    data["area"] = (1e4 * data.x + rng.normal(0, 2e4, 700)).round()
    data["y"] = np.exp(9 + 0.08 * data.y + 0.01 * (data.t % 60) + 0.02 * data.z * rng.standard_t(3, 700)).round()
    publish(data, "log(y) ~ x * g + z + w + area + district", split={})


def trial(publish):
    focus = {"variable": "sex", "randomised": True, "within": ["species"], "baseline": ["island", "bill_depth_mm"]}
    compare = {"Crude": "body_mass_g ~ sex"}
    publish(PENGUINS, "body_mass_g ~ sex + species + flipper_length_mm", variables=MASS, focus=focus, compare=compare)


def panel(publish):
    data = sample(400, 2)
    publish(data.assign(year=data.t % 4), "y ~ x + z", model={"absorb": ["c", "year"], "cluster": "c"}, focus="x")


def nightly(publish):
    data = sample(160, 3).assign(day=pd.date_range("2023-06-07", periods=160))
    for rows in (153, 160):
        publish(data[:rows], "y ~ x + weekday(day)", model={"order": "day"}, split={"last": "28d"}, monitor={})


def centiles(publish):
    publish(PENGUINS, "body_mass_g ~ flipper_length_mm + sex", variables=MASS, centiles={"along": "flipper_length_mm"})


def calibration(publish):
    amount = np.repeat([1, 2, 4, 8, 16, 32], 2)
    signal = 3 * amount * np.random.default_rng(4).normal(1, 0.01, 12)
    publish(pd.DataFrame({"amount": amount, "signal": signal.round(2)}), "signal ~ amount")


def groups(publish):
    publish(PENGUINS, "body_mass_g ~ flipper_length_mm + bill_depth_mm + sex", variables=MASS, by="species", split={})


def house_prices(publish):
    data = pd.read_csv(reference("messy/AmesHousing.csv")).rename(columns=lambda name: name.replace(" ", "_"))
    sizes = "Gr_Liv_Area + Lot_Area + Total_Bsmt_SF + Garage_Cars + Year_Built + Overall_Qual"
    publish(data, f"log(SalePrice) ~ {sizes} + Neighborhood + Bldg_Type + Kitchen_Qual + House_Style", split={})


PURPOSES = {
    purpose.__name__: purpose
    for purpose in (prediction, many_terms, trial, panel, nightly, centiles, calibration, groups, house_prices)
}


def material_of(purpose, folder, **report):
    """That of the last run. Of groups, that of their overview."""

    def publish(data, formula, **settings):
        run(folder, data, formula, report=report, output={"formats": ["html"]}, **settings)

    files = mock.Mock(return_value=[])
    with (
        mock.patch.dict(os.environ, SOURCE_DATE_EPOCH="1700000000"),
        mock.patch.dict(BACKENDS, html=replace(BACKENDS["html"], files=files)),
    ):
        PURPOSES[purpose](publish)
    [material] = files.call_args.args
    return Material(material.document, material.theme)
