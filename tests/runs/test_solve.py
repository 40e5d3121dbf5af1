"""`predict --solve`, against Fieller's quadratic in R, against `predict` itself, and by its coverage."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import regreport
from regreport import analyze
from regreport.errors import ConfigError, DataError
from tests.support import cli, run

LINE = pd.DataFrame(
    {
        "conc": np.repeat([1.0, 2, 5, 10, 20], 2),
        "area": [0.61, 0.58, 1.07, 1.12, 2.66, 2.51, 5.2, 4.93, 10.4, 9.7],
    }
)
ANSWER = ["estimate", "ci_low", "ci_high"]
# f <- lm(area ~ conc, weights = w); a <- coef(f)[[1]]; b <- coef(f)[[2]]; V <- vcov(f); t2 <- qt(.975, 8)^2
# x0 <- (3 - a) / b; v <- sigma(f)^2 / (m * w0)
# polyroot(c((3 - a)^2 - t2 * (v + V[1, 1]), -2 * b * (3 - a) - 2 * t2 * V[1, 2], b^2 - t2 * V[2, 2]))
PLAIN = [5.835161172, 4.895952414, 6.768572593]  # w = w0 = m = 1
WEIGHTED = [5.833929710, 5.533735206, 6.145099365]  # w = 1 / conc^2, w0 = 1 / x0^2, m = 3


def solve(made, areas, **options):
    return made.predict(pd.DataFrame({"area": areas}), solve="conc", **options)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_line_has_fiellers_limits(sign):
    found = solve(analyze(LINE.assign(area=sign * LINE.area), "area ~ conc"), [sign * 3.0])
    assert found[ANSWER].iloc[0].tolist() == approx(PLAIN)


def test_replicates_are_averaged_wherever_they_lie(tmp_path):
    run(tmp_path, LINE, "area ~ conc", model={"weights": "1 / conc^2"})
    (tmp_path / "new.csv").write_text("vial,area\nb,2.9\na,30\nb,3.2\nb,\nc,\nb,2.9\n")
    done = cli(
        "predict", "outputs", "new.csv", "--solve", "conc", "--replicates", "vial", "--output", "out.csv", cwd=tmp_path
    )
    assert done.returncode == 0, done.stderr
    found = pd.read_csv(tmp_path / "out.csv", keep_default_na=False, na_values=dict.fromkeys(ANSWER, ""))
    assert (found.vial.tolist(), found.replicates.tolist()) == (["b", "a", "c"], [3, 1, 0])
    assert found[ANSWER].iloc[0].tolist() == approx(WEIGHTED)
    assert found.reason.tolist() == ["", "above the range of the standards", "area is missing"]
    assert "1 row outside the standards' range" in done.stdout + done.stderr


def test_the_id_names_the_samples_by_default():
    made = analyze(LINE.assign(vial=range(10)), "area ~ conc", id="vial", weights="1 / conc^2")
    found = made.predict(pd.DataFrame({"vial": ["s", "s", "s"], "area": [2.9, 3, 3.1]}), solve="conc")
    assert (found.id.tolist(), found[ANSWER].iloc[0].tolist()) == (["s"], approx(WEIGHTED))


def test_a_column_of_weights_gives_the_weight_of_the_mean():
    made = analyze(LINE.assign(w=LINE.conc**-2), "area ~ conc", weights="w")
    new = pd.DataFrame({"area": 3.0, "w": 1 / (WEIGHTED[0] ** 2 * np.array([0.5, 1, 1.5])), "vial": "s"})
    assert made.predict(new, solve="conc", replicates="vial")[ANSWER].iloc[0].tolist() == approx(WEIGHTED)


@pytest.mark.parametrize(
    "formula",
    [
        "area ~ poly(conc, 2)",
        "area ~ ns(conc, 2)",
        "log(area) ~ log(conc)",
        "sqrt(area) ~ sqrt(conc) - 1",
        "area ~ conc * lot",
    ],
)
def test_the_limits_are_where_the_prediction_interval_ends(formula):
    made = analyze(LINE.assign(lot=["p", "q"] * 5), formula)
    new = pd.DataFrame({"area": [2.0, 7.0], "lot": ["p", "q"]})
    found, suffix = made.predict(new, solve="conc"), "" if formula.startswith("area") else "_original"
    for given, meets in zip(ANSWER, ("fitted", "pi_high", "pi_low"), strict=True):
        assert made.predict(new.assign(conc=found[given]))[meets + suffix].to_numpy() == approx(new.area)


def test_a_doubtful_slope_leaves_the_interval_unbounded():
    made = analyze(LINE.assign(area=[1, 3, 2, 1, 3, 1, 2, 3, 2, 3]), "area ~ conc")
    found = solve(made, [2.2, 9])  # the second fits two rays
    assert found.estimate.notna().all()
    assert found[["ci_low", "ci_high"]].isna().all(axis=None)
    assert set(found.reason) == {"the interval is unbounded"}


def test_a_curve_is_followed_only_until_it_turns():
    bent = LINE.assign(area=LINE.area - 0.01 * LINE.conc**2)
    found = solve(analyze(bent, "area ~ poly(conc, 2)"), [6.2, 8])
    assert 20 < found.estimate[0] < 25
    assert found.reason.tolist() == ["the interval is unbounded above", "the curve never reaches this response"]
    assert found.extrapolated.all()
    with pytest.raises(DataError, match="not monotone in conc from 1 to 20"):
        solve(analyze(LINE.assign(area=LINE.area - 0.02 * LINE.conc**2), "area ~ poly(conc, 2)"), [2])


def test_what_cannot_be_solved():
    made = analyze(LINE.assign(lot=["p", "q"] * 5), "area ~ conc + lot")
    new = pd.DataFrame({"area": 3.0, "lot": ["p", "q", "r"], "vial": ["s", "s", "t"]})
    for options, cause in (({"solve": "lot"}, "plain number"), ({"solve": "x"}, "not a predictor")):
        with pytest.raises(ConfigError, match=cause):
            made.predict(new, **options)
    with pytest.raises(ConfigError, match="--solve"):
        made.predict(new, replicates="vial")
    with pytest.raises((ConfigError, DataError), match="area"):
        made.predict(new[["lot"]], solve="conc")
    found = made.predict(new, solve="conc", replicates="vial")
    assert found.estimate.isna().all()
    assert found.reason.tolist() == ["its replicates differ in another column of the model", "lot has a new level"]


def test_each_group_has_its_own_curve(tmp_path):
    data = pd.concat([LINE.assign(lot="p"), LINE.assign(lot="q", area=2 * LINE.area)])
    run(tmp_path, data, "area ~ conc", by="lot")
    new = pd.DataFrame({"lot": ["q", "p", "r"], "area": [6.0, 3, 3], "vial": "s"})
    found = regreport.predict(tmp_path / "outputs", new, solve="conc", replicates="vial")
    assert found[ANSWER][:2].to_numpy() == approx(np.array([PLAIN, PLAIN]))
    assert found.reason[2] == "its group has no model"


def test_a_rounded_range_may_start_where_there_is_no_log():
    many = pd.concat([LINE.assign(area=LINE.area * share) for share in (0.99, 1, 1.01)])
    found = [
        solve(analyze(many.assign(conc=many.conc / 3), "area ~ log(conc)", report={"row_level": shown}), [3.0])
        for shown in (True, False)
    ]
    assert found[1][ANSWER].to_numpy() == approx(found[0][ANSWER].to_numpy())


def test_coverage():
    """With 40 standards one fit's own coverage is within a few points of 95%."""
    rng, held = np.random.default_rng(0), []

    def measured(conc):
        return 0.1 + 0.5 * conc * rng.normal(1, 0.05, len(conc))

    for _ in range(12):
        conc, true = np.repeat([1.0, 3, 10, 30, 100], 8), rng.uniform(1, 100, 300)
        made = analyze(pd.DataFrame({"conc": conc, "area": measured(conc)}), "area ~ conc", weights="1 / conc^2")
        new = pd.DataFrame({"vial": np.repeat(range(300), 3), "area": measured(np.repeat(true, 3))})
        found = made.predict(new, solve="conc", replicates="vial")
        held.append(np.mean((found.ci_low <= true) & (true <= found.ci_high)))
    assert np.mean(held) == approx(0.95, abs=0.025)


def test_replicates_that_share_their_error_hardly_narrow_the_interval():
    random, conc = np.random.default_rng(0), np.arange(1.0, 21)

    def measured(truth):
        prepared = np.repeat(2 * truth + random.normal(0, 1, len(truth)), 4)
        return pd.DataFrame({"conc": np.repeat(truth, 4), "area": prepared + random.normal(0, 0.2, len(prepared))})

    made = regreport.analyze(measured(conc), "area ~ conc", intervals="classical")
    truth = random.uniform(2, 19, 300)
    found = made.predict(measured(truth).rename(columns={"conc": "vial"}), solve="conc", replicates="vial")
    assert ((found.ci_low < truth) & (truth < found.ci_high)).mean() > 0.85
