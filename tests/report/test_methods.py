"""Each sentence on methods is printed for just those runs of which it is true."""

import re
from functools import cache

import numpy as np
import pytest

from regreport import __version__, analyze
from regreport.config.loading import load_config
from regreport.report.document import compose
from regreport.wording import BUILTIN, builtin_wording
from tests.printed.page import as_text, parse
from tests.support import run, sample

DATA = sample(200).assign(
    s=lambda rows: np.where(rows.t % 3, "f", "m"),
    side=lambda rows: np.where(rows.t % 4, "train", "test"),
    gappy=lambda rows: rows.w.where(rows.t % 10 > 0),
    skewed=lambda rows: np.exp(rows.x / 2),
)
NOISE = np.random.default_rng(3).normal(size=200)
TEXTBOOK = {"standard_errors": "classical", "intervals": "classical"}
TRIAL = {"variable": "g", "randomised": True}

# A name, then the rows, the formula and the settings beside `TEXTBOOK`.
RUNS = {
    "plain": (DATA, "y ~ x + z", {}),
    "mean": (DATA, "y ~ 1", {"standard_errors": "hc1"}),
    "ten": (DATA[:10], "y ~ 0 + x + z", {"standard_errors": "auto"}),
    "exact": (DATA.assign(y=2 * DATA.x), "y ~ x", {"hypotheses": "x = 1"}),
    "auto": (DATA, "y ~ x + z", {"standard_errors": "auto", "intervals": "auto", "hypotheses": "x = 2"}),
    "uneven": (
        DATA.assign(y=DATA.x + NOISE * np.exp(DATA.z)),
        "y ~ x + z",
        {"standard_errors": "auto", "intervals": "auto"},
    ),
    "series": (DATA.assign(y=DATA.y + NOISE.cumsum()), "y ~ x", {"standard_errors": "auto", "order": "t", "split": {}}),
    "hac": (DATA, "y ~ x + z + g", {"standard_errors": "hac", "order": "t", "intervals": "calibrated"}),
    "cluster": (DATA, "y ~ x + z + g", {"standard_errors": "auto", "cluster": "c", "split": {"seed": 7}}),
    "lossy": (
        DATA.assign(w=DATA.w.where(DATA.t != 11, 0)),
        "log(y) ~ log10(x) + gappy",
        {"filter": "t >= 10", "weights": "w", "split": {"method": "column", "column": "side"}},
    ),
    "terms": (
        DATA.assign(double=2 * DATA.t),
        "log(y) ~ center(x) * g + scale(z) + sqrt(w) + t + double",
        {"aliased": "drop", "split": {}, "hypotheses": ["t = 0", "g"]},
    ),
    "curves": (DATA, "y ~ ns(x, knots=[9, 11]) + poly(z, 2) + poly(t, 2, raw=TRUE) + g", {}),
    "private": (DATA, "y ~ g + bs(x, 3, 2) + z + skewed", {"focus": "g", "report": {"row_level": False}}),
    "selected": (DATA, "y ~ x + z + g + ns(w, 2)", {"selection": {"method": "backward", "criterion": "bic"}}),
    "trial": (DATA, "y ~ g + x + skewed", {"focus": TRIAL | {"within": ["s", "z"]}, "standard_errors": "auto"}),
    "crude trial": (DATA, "y ~ g", {"focus": TRIAL | {"contrasts": "pairwise"}, "standard_errors": "cr2"}),
    "crude": (DATA, "y ~ s", {"focus": "s", "split": {}}),
    "equal": (DATA, "log(y) ~ g * s + x", {"focus": {"variable": "g", "average": "equal", "adjust": "holm"}}),
    "step": (DATA, "y ~ ns(x, 2) + z + g", {"focus": "x", "weights": "w"}),
    "step at means": (DATA, "y ~ x + x:g", {"focus": {"variable": "x", "average": "equal", "within": []}}),
    "at": (DATA, "y ~ x + z + g", {"focus": {"variable": "x", "at": [8, 10, 12], "adjust": "none"}}),
    "nested": (DATA, "y ~ x + z + g", {"compare": {"Small": "y ~ x"}}),
    "unlike": (
        DATA,
        "y ~ x + z + g",
        {
            "compare": {
                "Gaps": {"formula": "y ~ x + gappy", "standard_errors": "hc3"},
                "Firms": {"formula": "y ~ x + w", "cluster": "c", "standard_errors": "cluster"},
            }
        },
    ),
}
FOCUSED = {name for name, (_, _, settings) in RUNS.items() if "focus" in settings}
PREDICTING = (RUNS.keys() - FOCUSED - {"exact"}) | {"crude"}
ROBUST = {"mean", "uneven", "series", "hac", "cluster", "trial", "crude trial"}

TRUE_OF = {
    "The data comprised 200 observations.": RUNS.keys() - {"ten"},
    "restricted to observations meeting the condition t >= 10, which excluded 10 observations.": {"lossy"},
    "19 observations (10.0%) were excluded because of missing values of gappy.": {"lossy"},
    "No observations were excluded because of missing values.": RUNS.keys() - {"lossy"},
    "One observation with a weight of zero was excluded. This left 170 observations for analysis.": {"lossy"},
    "This left": {"lossy"},
    "earliest 140 observations by t, and tested on the latest 60.": {"series"},
    "132 observations and tested on the other 38, as assigned by side.": {"lossy"},
    "random (seed 7), and kept observations with the same c together.": {"cluster"},
    "140 observations chosen at random (seed 1), and tested on the other 60.": {"terms", "crude"},
    "tested on": {"series", "lossy", "cluster", "terms", "crude"},
    "The mean of y was estimated": {"mean"},
    "ordinary least squares": RUNS.keys() - {"mean", "lossy", "step"},
    "weighted least squares": {"lossy", "step"},
    "weighted by w,": {"lossy", "step"},
    "of the natural logarithm of y on": {"lossy", "terms", "equal"},
    "had no intercept": {"ten"},
    "g (reference “a”) and s (reference “f”) as categorical variables.": {"equal"},
    "categorical variable": {"hac", "cluster", "terms", "curves", "selected", "nested", "unlike", *FOCUSED},
    "used the base-10 logarithm of x.": {"lossy"},
    "x was centred at its mean.": {"terms"},
    "z was standardised": {"terms"},
    "derived variable sqrt(w).": {"terms"},
    f"natural cubic spline with knots at 9 and 11 and boundary knots at {DATA.x.min():.4g} and {DATA.x.max():.4g}": {
        "curves"
    },
    "a quadratic B-spline with a knot at": {"private"},
    "(Hastie 1992)": {"curves", "private", "step"},
    "at a quantile of the data": {"private", "step"},
    "at quantiles": set(),
    "means of five": {"private"},
    "z was modelled by an orthogonal polynomial of degree 2.": {"curves"},
    "t was modelled by a polynomial of degree 2.": {"curves"},
    "included the interaction": {"terms", "equal", "step at means"},
    "1 coefficient could not be estimated": {"terms"},
    "Backward elimination by the Bayesian information criterion (Schwarz 1978) kept 3 of 4": {"selected"},
    "fitted the data exactly": {"exact"},
    "Classical (model-based)": RUNS.keys() - ROBUST - {"exact"},
    "(HC1; MacKinnon": {"mean"},
    "Satterthwaite": {"cluster", "uneven", "trial", "crude trial"},
    "clustered by c (35 clusters), using the bias-reduced CR2": {"cluster"},
    "over t (Newey and West 1987)": {"hac"},
    "cosine estimator with t tests on 10 df": {"series"},
    "followed from the randomised design": {"trial"},
    "were not materially different": {"auto"},
    "materially different intervals": {"uneven"},
    "signs of autocorrelation": {"series"},
    "at the 95% level": RUNS.keys() - {"exact"},
    "One linear hypothesis": {"auto"},
    "two linear hypotheses": {"terms"},
    "assigned at random, was estimated with adjustment for x and skewed.": {"trial"},
    "assigned at random, was estimated without adjustment.": {"crude trial"},
    "The association with s was estimated without adjustment.": {"crude"},
    "The association with": FOCUSED - {"trial", "crude trial"},
    "an increase of 1 in x, averaged over the observations.": {"step"},
    "an increase of 1 in x, with numeric variables at their means": {"step at means"},
    "least-squares means": {"equal"},
    "predictive margins": {"private", "trial", "at"},
    "averages used the model’s weights": {"step"},
    "All pairs among “a”, “b” and “c”": {"crude trial"},
    "“b” and “c” were each compared with that for “a”.": {"private", "trial", "equal"},
    "10 and 12 were each compared with that for 8.": {"at"},
    "“m” was compared with that for “f”.": {"crude"},
    "ratios of geometric means": {"equal"},
    "two comparisons by Dunnett’s": {"private", "trial"},
    "Tukey-Kramer": {"crude trial"},
    "Holm’s method": {"equal"},
    "No adjustment was made for the two comparisons.": {"at"},
    "No adjustment was made": {"at"},
    "departure from a straight line, on 1 df.": {"step"},
    "subgroups of s came from the main model.": {"equal"},
    "subgroups of s and z came from separate models": {"trial"},
    "To form subgroups, z was split near its median.": {"trial"},
    "Wald test of the interaction": {"trial", "equal"},
    "Characteristics were summarised": FOCUSED - {"crude", "crude trial"},
    "median (quartiles)": {"trial"},
    "missing values were compared with those included": {"lossy"},
    "compared with one alternative, “Small”.": {"nested"},
    "two alternatives: “Gaps” and “Firms”.": {"unlike"},
    "complete for its variables. Measures of fit were compared on the 180 observations": {"unlike"},
    "The model “Gaps” used HC3 standard errors. Standard errors in “Firms” were clustered by c.": {"unlike"},
    "partial F tests": {"nested"},
    "The residuals were examined": RUNS.keys() - {"ten", "exact"},
    "and independence.": {"series", "hac", "cluster"},
    "Cook’s distance": RUNS.keys() - {"exact"},
    "In sensitivity analyses": FOCUSED,
    "with classical standard errors": {"trial", "crude trial"},
    "with HC3 standard errors": FOCUSED - {"trial", "crude trial"},
    "with natural splines for numeric covariates": {"private", "equal", "step", "at"},
    "predicted from the earlier ones": {"series", "hac"},
    "each group of observations kept in one fold": {"cluster"},
    "by 5-fold cross-validation.": PREDICTING - {"series", "hac", "cluster"},
    "Selection was repeated": {"selected"},
    "Prediction intervals were calibrated": {"uneven", "hac"},
    "They were chosen because": {"uneven"},
    "Classical prediction intervals were used": PREDICTING - {"uneven", "hac"},
    "truncated at zero": {"auto", "hac"},
    "smearing": {"terms"},
    f"regreport version {__version__}.": set(RUNS),
}


@cache
def analysed(name):
    data, formula, settings = RUNS[name]
    report = {"sections": "methods"} | settings.get("report", {})
    found = analyze(data, formula, **TEXTBOOK | settings | {"report": report})
    config = load_config({"data": {"path": "-"}, "model": {"formula": formula}, "report": report})
    [section] = compose(found.results, config.report).sections
    return found, " ".join(block.text for block in section.blocks).replace("\xa0", " ")


@pytest.mark.parametrize("name", RUNS)
def test_a_sentence_is_there_just_when_it_is_true(name):
    found, text = analysed(name)
    assert [words for words, runs in TRUE_OF.items() if (words in text) != (name in runs)] == []
    assert f"identified {found.influence.flagged or 'no'} outlying" in text or name == "exact"
    assert ("without the outlying" in text) == (name in FOCUSED and found.influence.flagged > 0)
    assert not re.search(r"training|  |\.[A-Z]|None|nan\b", text)


@pytest.mark.parametrize("name", RUNS)
def test_the_references_are_the_sources_cited(name):
    prose, _, listed = analysed(name)[1].partition("References: ")
    cited = {(author, year) for author, year in re.findall(r"[(;] ?(\w+)(?: and \w+| et al\.)? (\d{4})\)", prose)}
    assert set(re.findall(r"(?:^|\. )(\w+) [A-Z]{1,2}[^.]*\((\d{4})\)", listed)) == cited


def test_every_source_that_can_be_cited_is_known():
    def source(name):
        return " ".join(BUILTIN.get_source(builtin_wording().environment, name)[0].split())

    cited = re.findall(r"[(;] ?(\w+(?: and \w+| et al\.)? \d{4})\)", source("sections/methods.j2"))
    assert set(cited) == set(re.findall(r'"([^"]+ \d{4})":', source("messages/sources.j2")))


def test_a_group_and_a_test_file_are_told(tmp_path):
    DATA[150:].to_csv(tmp_path / "later.csv", index=False)
    settings = {"by": "s", "reading": {"test_path": "later.csv"}, "output": {"formats": ["html"]}}
    run(tmp_path, DATA[:150], "y ~ x", **settings)
    [page] = (tmp_path / "outputs/groups").glob("m-*/report.html")
    text = as_text(parse(page))
    assert "the group in which s is “m” had 67 observations." in text
    assert "fitted to 50 observations, and tested on a separate data set of 17." in text
