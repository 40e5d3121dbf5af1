"""Features in company, and on degenerate rows: each mix gives statsmodels' answer or a refusal that says why."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import tinyhtml5
from pytest import approx

from regreport import RegreportError, analyze
from regreport.backends.html import markup
from tests.pairs import Mix, mix, panel
from tests.printed.page import as_text
from tests.report.written import everything

DATA = panel()
JOBS = ("focus impute cluster", "absorb weights split", "lag")
REFUSED = {
    "impute absorb": ("model.impute", "know nothing of the absorbed effects"),
    "impute selection": ("model.impute", "could not be pooled"),
    "focus selection": ("config", "could drop the focus"),
    "absorb centiles": ("config", "remove `model.absorb`"),
    "centiles selection": ("config", "could drop `centiles.along`"),
}
PAIRS = map(" ".join, combinations(["focus", "impute", "cluster", "absorb", "weights", "split", "lag", "centiles"], 2))


def printed(found):
    return as_text(tinyhtml5.parse(markup(found._document(), found._theme), namespace_html_elements=False))


def assert_right(found, features, data):
    oracle, slope = features.oracle(data), found.coefficients["x"]
    if found.imputation:  # pooling itself is tested against mice
        assert found.fit.n == oracle.nobs + found.rows.imputed > oracle.nobs
        assert slope.estimate == approx(oracle.params["x"], abs=oracle.bse["x"])
        slope = next(own for own in found.imputation.complete_cases.coefficients if own.term == "x")
    else:
        assert found.fit.n == oracle.nobs
    assert slope.estimate == approx(oracle.params["x"])
    if found.fit.standard_errors == "classical":
        assert slope.std_error == approx(oracle.bse["x"])
    elif found.fit.standard_errors == "cluster" and not found.model.absorb:  # dummies would count the effects' df
        units = data.unit[oracle.model.data.row_labels]
        clustered = oracle.model.fit(cov_type="cluster", cov_kwds={"groups": pd.factorize(units)[0]})
        assert slope.std_error == approx(clustered.bse["x"])
    if found.focus:
        assert found.focus.contrasts[0].estimate == approx(found.coefficients["g[b]"].estimate)


def assert_readable(found):
    assert not re.findall(r".*(?:\b(?:nan|inf)\b|[a-z] None\b).*", printed(found))


def assert_no_rows(folder, data):
    text = everything(folder / "out")
    assert not re.findall(r"case\d+q|firm\d+q", text)
    assert not {f"{value:.6f}" for value in data[["x", "y", "m", "w"]].stack()} & set(re.findall(r"\d+\.\d+", text))


@pytest.mark.parametrize("names", [names for names in PAIRS if names not in REFUSED])
def test_a_pair_is_right(names, tmp_path):
    assert_right(mix(names).run(DATA, tmp_path), mix(names), DATA)


@pytest.mark.parametrize("names", REFUSED)
def test_a_pair_is_refused(names, tmp_path):
    with pytest.raises(RegreportError, match=re.escape(REFUSED[names][1])) as refusal:
        mix(names).run(DATA, tmp_path)
    assert refusal.value.place == REFUSED[names][0]


@pytest.mark.parametrize(("job", "units"), list(zip(JOBS, (10, 2, 1), strict=True)))
def test_a_job_on_ten_rows(job, units, tmp_path):
    data = panel(units, days=10 // units)
    found = mix(job).run(data, tmp_path)
    assert_right(found, mix(job), data)
    assert_readable(found)


@pytest.mark.parametrize("job", JOBS)
def test_a_logged_job_in_word_holds_no_row(job, tmp_path):
    features = mix(f"{job} private log word")
    data = DATA.assign(m=DATA.m.mask(DATA.index % 7 == 4))  # each group needs five imputed rows
    assert_right(features.run(data, tmp_path), features, data)
    assert (tmp_path / "out/report.docx").exists()
    assert_no_rows(tmp_path, DATA)


def test_lags_stay_within_their_group(tmp_path):
    features = mix("lag by private log")
    groups = features.run(DATA, tmp_path)
    for site in ("north", "south"):
        assert_right(groups[site], features, DATA[DATA.site == site])
    assert_no_rows(tmp_path, DATA)


@pytest.mark.parametrize(
    ("before", "now"), [("lag", ""), ("", "log"), ("absorb", "private"), ("absorb private", "absorb private")]
)
def test_new_rows_are_judged_when_the_earlier_model_cannot(before, now, tmp_path):
    """It reads a column that is gone, or its effects were withheld. Only a change of scale leaves it usable."""
    last = DATA.day == DATA.day.max()
    data = DATA.assign(y=DATA.y + 20 * last)
    privacy = mix("private") if "private" in now else Mix()
    (mix(f"monitor {before}") + privacy).run(data[~last], tmp_path)
    found = mix(f"monitor {now}").run(data, tmp_path)
    judge = mix(now if before else "").oracle(data[~last])
    assert (found.alarmed, found.monitor.refitted) == (True, bool(before))
    assert found.monitor.bias == approx((data.y[last] - judge.predict(data[last])).mean())
    assert ("this report's formula, fitted to the rows" in printed(found).replace("’", "'")) == bool(before)


@pytest.mark.parametrize(
    ("names", "columns", "cause"),
    [
        ("lag", {"y": 5.0}, r"in every training row, lag\(y, 1, by=unit\) = 5\."),
        ("weights", {"x": -2.5}, r"in every training row, x = −2.5\."),
        ("absorb weights", {"x": 5.0}, "The effects of unit absorb x"),
        ("absorb", {"x": (DATA.g == "b") + DATA.index % 8}, r"effects of unit are taken out, g\[b\] = x\."),
        ("focus impute", {"g": "a"}, "g has the same value in every row"),
        ("focus impute", {"m": np.nan}, "lost 120 by missing m"),
        ("focus cluster", {"unit": "one"}, "All training rows are in one cluster"),
        ("absorb split", {"unit": DATA.id}, "Every row is alone in a level"),
        ("lag", {"unit": "one"}, "Data rows 1 and 2 have the same unit and day"),
        ("split", {"day": DATA.day[0]}, "leaves no training row"),
    ],
)
def test_degenerate_rows_are_refused(names, columns, cause, tmp_path):
    with pytest.raises(RegreportError, match=cause):
        mix(names).run(DATA.assign(**columns), tmp_path)


@pytest.mark.parametrize("names", ["focus impute cluster", "absorb weights split", "centiles"])
def test_a_perfect_fit(names, tmp_path):
    features = mix(names) + Mix({"model.standard_errors": "auto"})
    found = features.run(DATA.assign(y=3 + 2 * DATA.x), tmp_path)
    assert found.fit.perfect
    assert found.coefficients["x"].estimate == approx(2)
    assert "too few data" not in printed(found)
    assert_readable(found)


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y"])
@pytest.mark.parametrize("model", [{"formula": "y ~ x", "absorb": ["day", "late"]}, {"formula": "y ~ x + C(day)"}])
def test_a_date_is_the_same_level_however_it_is_written(model, spelling):
    typed = DATA.assign(late=DATA.index % 3 == 0)
    written = typed.assign(day=typed.day.dt.strftime(spelling), late=typed.late.astype(str))
    found = analyze(written, **model)
    expected = found.observations.fitted.to_numpy()
    assert found.predict(typed).fitted.to_numpy() == approx(expected)
    assert found.predict(written[8:16]).fitted.to_numpy() == approx(expected[8:16])  # 2 January alone is ambiguous
    assert analyze(typed, **model).predict(written).fitted.to_numpy() == approx(expected)


def test_an_accent_names_the_same_unit_however_it_is_stored():
    data = DATA.assign(unit=DATA.unit + "\N{LATIN SMALL LETTER O WITH DIAERESIS}")
    scored = analyze(data, "y ~ x + g", absorb="unit").predict(data.assign(unit=data.unit.str.normalize("NFD")))
    assert scored.fitted.to_numpy() == approx(mix("absorb").oracle(data).fittedvalues.to_numpy())


def test_one_training_group_claims_no_search_for_a_better_formula():
    assert "were tried" not in printed(analyze(DATA, "y ~ x + g", split={"group": "site"}))
