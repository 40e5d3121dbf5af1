"""The recovery of standards, by hand, and the short report of a calibration."""

import numpy as np
import pandas as pd
from pytest import approx

from regreport import analyze
from tests.printed.page import as_text, parse
from tests.support import column, run

CONC = np.repeat([1.0, 2, 5, 10, 20, 50, 100, 200], 2)
DATA = pd.DataFrame({"conc": CONC, "area": 0.1 + 0.5 * CONC * np.random.default_rng(1).normal(1, 0.03, 16)})


def printed(folder, data=DATA, formula="area ~ conc", **settings):
    run(folder, data, formula, output={"formats": ["html"]}, **settings)
    return as_text(parse(folder / "outputs" / "report.html"))


def test_each_standard_is_read_back_through_the_line():
    slope, intercept = np.polyfit(DATA.conc, DATA.area, 1, w=1 / DATA.conc)
    back = ((DATA.area - intercept) / slope).groupby(DATA.conc)
    levels = analyze(DATA, "area ~ conc", weights="1 / conc^2").standards.levels
    assert column(levels, "recovery") == approx(100 * back.mean().to_numpy() / np.unique(CONC))
    assert column(levels, "cv") == approx((100 * back.std() / back.mean()).to_numpy())


def test_transformed_axes():
    slope, intercept = np.polyfit(np.log(DATA.conc), np.log(DATA.area), 1)
    back = np.exp((np.log(DATA.area) - intercept) / slope).groupby(DATA.conc).mean()
    levels = analyze(DATA, "log(area) ~ log(conc)").standards.levels
    assert column(levels, "back_calculated") == approx(back.to_numpy())
    assert column(levels, "response") == approx(DATA.groupby("conc").area.mean().to_numpy())


def test_sixteen_points_make_a_short_report(tmp_path):
    text = printed(tmp_path, model={"weights": "1 / conc^2"})
    first = text.partition("Contents:")[0]
    assert "every standard is within 15%" in first
    assert "Fitted area =" in first
    assert not any(word in text.lower() for word in ("decile", "largest errors", "held out"))


def test_sections_that_are_named_still_print(tmp_path):
    assert "The largest errors" in printed(tmp_path, report={"sections": ["summary", "misses"]})


def test_page_one_does_not_pass_standards_that_are_off(tmp_path):
    first = printed(tmp_path, DATA.assign(area=DATA.area**0.8)).partition("Contents:")[0]
    assert "more than 15% from their nominal values" in first
    assert "Check the standards named above" in first
    assert "found nothing" not in first


def test_nothing_is_read_from_a_curve_that_turns(tmp_path):
    data = DATA.assign(area=DATA.area - 0.002 * DATA.conc**2)
    text = printed(tmp_path, data, "area ~ poly(conc, 2)")
    assert "changes direction" in text
    assert "Recovery of each standard" not in text


def test_a_coarse_predictor_is_no_series_of_standards():
    noisy = DATA.assign(area=np.random.default_rng(2).normal(DATA.conc, 150))
    assert analyze(noisy, "area ~ conc").standards is None
    assert analyze(noisy, "area ~ conc", report={"sections": ["standards"]}).standards


def test_duplicates_are_withheld_with_the_rows():
    assert analyze(DATA, "area ~ conc", report={"row_level": False}).standards is None
    many = pd.concat([DATA.assign(area=DATA.area * share) for share in (0.99, 1, 1.01)])
    levels = analyze(many, "area ~ conc", report={"row_level": False}).standards.levels
    assert all(own.n == 6 and own.recovery > 0 and not own.each for own in levels)
