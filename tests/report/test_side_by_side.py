"""What the section on compared models prints and exports."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from tests.printed.numbers import rounds_to
from tests.printed.page import as_text, parse, read_table
from tests.printed.published import Published, figures_drawn
from tests.support import TEXTBOOK, run, sample

ONLY = {"report": {"sections": ["comparison"]}, "output": {"formats": ["html", "csv"]}}


def printed(folder, data, formula, **settings):
    """The text, and each table as a frame by its first column."""
    run(folder, data, formula, **ONLY | settings)
    page = parse(folder / "outputs/report.html")
    tables = map(read_table, page.iter("table"))
    return as_text(page), [pd.DataFrame(own.rows, columns=own.heads).set_index(own.heads[0]) for own in tables]


def assert_interval(text, values):
    assert all(map(rounds_to, values, re.fullmatch(r"(\S+) \((\S+) to (\S+)\)", text).groups())), text


def interval_of(fit, term):
    return np.array([fit.params[term], *fit.conf_int().loc[term]])


def confounded(effect):
    """Those with `t` have a higher x, which raises y by about 4."""
    data = sample().assign(t=np.resize(["no", "yes"], 200))
    treated = data.t == "yes"
    return data.assign(x=data.x + 2 * treated, y=data.y + (4 + effect) * treated)


def test_each_column_holds_its_own_model(tmp_path):
    data = sample()
    data = data.assign(z=data.z.mask(data.t < 20))
    compare = {"Turned": "y ~ g * x", "More": {"formula": "y ~ x + z", "cluster": "c"}}
    text, (models, fit) = printed(tmp_path, data, "y ~ x * g", compare=compare, model=TEXTBOOK)
    rows = data.dropna()
    more = smf.ols("y ~ x + z", rows).fit(cov_type="cluster", cov_kwds={"groups": rows.c}, use_t=True)
    assert_interval(models.loc["z", "More"], interval_of(more, "z"))
    assert_interval(models.loc["x × g: b", "Turned"], interval_of(smf.ols("y ~ x * g", data).fit(), "x:g[T.b]"))
    assert models.loc[["g: b", "Rows", "Standard errors", "Clusters"], "More"].tolist() == [
        "",
        "180",
        "clustered",
        "45",
    ]
    assert rounds_to(more.rsquared, models.loc["R²", "More"])
    assert "the 180 rows common to all models" in text
    assert rounds_to(smf.ols("y ~ x * g", rows).fit().aic + 2, fit.loc["Turned", "AIC"])
    exported = pd.read_csv(tmp_path / "outputs/tables/models.csv", index_col="term")
    assert exported.loc["z", ["More", "More ci_low", "More ci_high"]].tolist() == approx(interval_of(more, "z"))
    listed = pd.read_csv(tmp_path / "outputs/tables/model_estimates.csv").query("model == 'More'")
    assert listed.std_error.tolist() == approx(more.bse.tolist())


def test_a_focus_comes_first_and_covariates_are_only_named(tmp_path):
    data, compare = confounded(2), {"Crude": "y ~ t", "Log": "log10(y) ~ t + x"}
    text, (models, _) = printed(tmp_path, data, "y ~ t + x + z", compare=compare, focus="t", model=TEXTBOOK)
    main, crude, logged = (smf.ols(own, data).fit() for own in ("y ~ t + x + z", "y ~ t", "np.log(y) ~ t + x"))
    low, high = re.search(r"ranges from (\S+) \(This report's model\) to (\S+) \(Crude\)", text).groups()
    assert (rounds_to(main.params["t[T.yes]"], low), rounds_to(crude.params["t[T.yes]"], high)) == (True, True)
    differences, ratios = models.loc["t: yes vs no"].to_dict("records")
    assert_interval(differences["Crude"], interval_of(crude, "t[T.yes]"))
    assert_interval(ratios["Log"], np.exp(interval_of(logged, "t[T.yes]")))
    assert (differences["Log"], ratios["Crude"]) == ("", "")
    assert models.loc["x"].tolist() == ["Yes", "No", "Yes"]
    assert not re.search(r"(?i)train|predict|cross-valid|PRESS|RMSE", text)


@pytest.mark.parametrize(
    ("effect", "main", "other", "said"),
    [
        (2, "y ~ t + x", "y ~ t", "statistically significant and in the same direction."),
        (2, "y ~ t + x", "I(1 / y) ~ t", "statistically significant and in the same direction."),
        (0, "y ~ t + x", "y ~ t + x + z", "None of the estimates is statistically significant."),
        (0, "y ~ t + x", "y ~ t", "is statistically significant in “Other”, but not in this report's model."),
        (0, "y ~ t", "y ~ t + x", "In “Other”, the effect is no longer statistically significant."),
        (-1.5, "y ~ t + x", "y ~ t", "In “Other”, the effect is statistically significant in the opposite direction."),
        (2, "y ~ t + x", "y ~ x", "None of the other models estimates"),
    ],
)
def test_the_lead_says_which_conclusions_change(effect, main, other, said, tmp_path):
    assert said in printed(tmp_path, confounded(effect), main, compare={"Other": other}, focus="t")[0]


def test_the_plot_shows_each_model_s_contrast(tmp_path):
    with figures_drawn() as figures:
        found = run(tmp_path, confounded(2), "y ~ t + x", compare={"Crude": "y ~ t"}, focus="t", **ONLY)
    ((_, figure),) = Published(tmp_path / "outputs", figures).figures
    (axes,), models = figure.axes, found.comparison.models
    assert [label.get_text() for label in axes.get_yticklabels()] == [own.name for own in models]
    expected = [[[[own.contrasts[0].ci_low, row], [own.contrasts[0].ci_high, row]]] for row, own in enumerate(models)]
    assert np.array([spans.get_segments() for spans in axes.collections]) == approx(np.array(expected))


def test_many_models_go_on_in_further_tables_without_empty_rows(tmp_path):
    compare = {f"M{power}": f"y ~ x + I(z^{power})" for power in range(2, 8)} | {"Wide": "y ~ x + C(c)"}
    _, (*models, _) = printed(tmp_path, sample(), "y ~ x", compare=compare)
    assert [name for table in models for name in table.columns] == ["This report's model", *compare]
    assert ("z²" in models[0].index, "z²" in models[-1].index) == (True, False)
    assert models[-1].loc["c", "Wide"] == "Yes"


def test_another_reference_level_is_pointed_out(tmp_path):
    data = sample()
    text, _ = printed(tmp_path, data.assign(z=data.z.mask(data.g == "a")), "y ~ g", compare={"Z": "y ~ g + z"})
    assert "The reference level is “g: a”. In “Z” the reference is “g: b”." in text


@pytest.mark.parametrize("focus", [{}, {"focus": "g"}, {"focus": "x"}])
def test_without_rows_a_withheld_model_is_said_to_be(focus, tmp_path):
    data = sample()
    report = {"sections": ["comparison"], "row_level": False}
    data, compare = data.assign(z=data.z.mask(data.t == 3)), {"Z": "y ~ x + g + z"}
    text, (models, _) = printed(tmp_path, data, "y ~ x + g", compare=compare, report=report, **focus)
    assert "The estimates of “Z” are withheld" in text
    assert not models.Z.str.contains(" to ").any()


@pytest.mark.parametrize("focus", [{}, {"focus": "x"}])
def test_groups_of_ten_weighted_rows_with_a_perfect_fit(focus, tmp_path):
    data = sample(20).assign(part=np.resize(["p", "q"], 20), exact=lambda rows: rows.y + rows.x)
    compare = {"Perfect": "y ~ x + exact", "Mean": "y ~ 1", "Origin": "y ~ 0 + x"}
    run(tmp_path, data, "y ~ x + z", compare=compare, by="part", model={"weights": "w"}, **ONLY | focus)
    texts = [as_text(parse(path)) for path in tmp_path.glob("outputs/groups/*/report.html")]
    assert ["the 10 rows common to all models" in text and "nan" not in text for text in texts] == [True, True]
