"""What the figures draw, against statsmodels' fit of the same rows; and that their axes can be read as labelled."""

import re
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.nonparametric.smoothers_lowess import lowess

from tests.printed.numbers import decimal_of
from tests.printed.reports import CASES
from tests.printed.tables import SUBSETS, TAILS
from tests.support import column

UNWEIGHTED = ["example", "log_with_problems", "time_series"]
WITH_ROWS = [*UNWEIGHTED, "weights_and_clusters"]
EPOCH = pd.Timestamp("1970-01-01")


@dataclass(frozen=True)
class Oracle:
    fit: Any
    train: pd.DataFrame
    test: pd.DataFrame
    weights: np.ndarray

    @property
    def residuals(self):
        """Weighted, at the mean weight."""
        return self.fit.resid * np.sqrt(self.weights / self.weights.mean())

    @property
    def leverage(self):
        x = self.fit.model.wexog
        return np.diag(x @ np.linalg.pinv(x))

    @property
    def studentised(self):
        return np.asarray(self.fit.wresid) / np.sqrt(self.fit.scale * (1 - self.leverage))


def oracle_of(report):
    """Takes only the formula and the split from the report."""
    (path,) = report.folder.parent.rglob(report.results["sources"][0]["name"])
    data, rows = pd.read_csv(path), pd.read_csv(report.folder / "observations.csv")
    train, test = (data.iloc[rows.row[rows.subset == subset] - 1] for subset in ("train", "test"))
    model = report.results["model"]
    weights = train[model["weights"]].to_numpy() if model["weights"] else np.ones(len(train))
    fit = smf.wls(model["formula"].replace("log(", "np.log("), train, weights=weights).fit()
    return Oracle(fit=fit, train=train, test=test, weights=weights)


def axes_of(report, x_title, y_title, title=""):
    """The first plot with these titles, so that finding a plot also checks them."""
    seen = {}
    for _, figure in report.figures:
        axes = figure.axes[0]
        texts = (axes.get_xlabel(), axes.get_ylabel(), axes.get_title("left"))
        seen.setdefault(tuple(" ".join(text.split()) for text in texts), axes)
    assert (x_title, y_title, title) in list(seen)
    return seen[x_title, y_title, title]


def modelled(report):
    return f"log({report.label(report.response)})" if report.logged else report.heading(report.response)


def points(axes):
    return [line.get_xydata() for line in axes.lines if line.get_linestyle() == "None"]


def solid_lines(axes):
    return [line.get_xydata() for line in axes.lines if line.get_linestyle() == "-"]


def dashed_lines(axes):
    return [line.get_xydata() for line in axes.lines if line.get_linestyle() == "--"]


def bands(axes):
    """Each as a frame of `min` and `max`, indexed by x."""
    outlines = [each.get_paths()[0].vertices for each in axes.collections if isinstance(each, PolyCollection)]
    return [pd.Series(outline[:, 1]).groupby(outline[:, 0]).agg(["min", "max"]) for outline in outlines]


def bars(axes):
    """Indexed by bar, end and coordinate."""
    (found,) = (each for each in axes.collections if isinstance(each, LineCollection))
    return np.array(found.get_segments())


def assert_points(drawn, x, y):
    """In any order."""
    expected = np.column_stack([x, y]).astype(float)
    assert drawn.shape == expected.shape
    gaps = np.abs((drawn[:, None] - expected[None]) / np.ptp(expected, axis=0)).max(axis=2)
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 1e-5


def place_of(label):
    """Where a reader takes a tick to be."""
    if re.search(r"\d-\d\d-\d|[A-Za-z]{3}", label):
        return (pd.Timestamp(label) - EPOCH).days
    return float(decimal_of(label.removesuffix("%")))


@pytest.mark.parametrize("name", CASES)
def test_each_tick_label_reads_as_its_position(name, report_of):
    plots = [figure.axes[0] for _, figure in report_of(name).figures if len(figure.axes) == 1]
    assert plots
    for axes in plots:
        of_categories = {"Run": axes.xaxis, "Estimate": axes.yaxis}.get(axes.get_xlabel())  # checked with their points
        for axis in {axes.xaxis, axes.yaxis} - {of_categories}:
            ticks = zip(axis.get_ticklocs(), axis.get_ticklabels(), strict=True)
            labels = {place: label.get_text() for place, label in ticks if label.get_text()}
            low, high = axis.get_view_interval()
            assert len(labels) >= 2
            assert all(low <= place <= high for place in labels)
            assert_allclose(list(map(place_of, labels.values())), list(labels), atol=1e-6 * (high - low))


@pytest.mark.parametrize("name", CASES)
def test_every_point_is_inside_its_plot(name, report_of):
    plots = [axes for _, figure in report_of(name).figures for axes in figure.axes]
    shares = np.concatenate([axes.transLimits.transform(series) for axes in plots for series in points(axes)])
    assert 0 < np.nanmin(shares) < np.nanmax(shares) < 1  # a first run has no forecast error to draw


@pytest.mark.parametrize("name", WITH_ROWS)
@pytest.mark.parametrize("title", ["", "Observed against fitted"], ids=["page 1", "model"])
def test_observed_against_fitted(name, title, report_of):
    report = report_of(name)
    own_units = report.heading(report.response)
    axes, oracle = (
        axes_of(report, f"Fitted {own_units}", f"Observed {own_units}", title),
        oracle_of(report),
    )
    legend = axes.get_legend()
    colours = {text.get_text(): key.get_color() for text, key in zip(legend.texts, legend.legend_handles, strict=True)}
    drawn = {line.get_color(): line.get_xydata() for line in axes.lines if line.get_linestyle() == "None"}
    for label, rows in {"Training rows": oracle.train, "Test rows": oracle.test}.items():
        fitted = oracle.fit.predict(rows)
        assert_points(drawn[colours[label]], np.exp(fitted) if report.logged else fitted, rows[report.response])
    (diagonal,) = dashed_lines(axes)
    assert_allclose(diagonal[:, 0], diagonal[:, 1])


@pytest.mark.parametrize("name", UNWEIGHTED)
def test_responses_in_ascending_order(name, report_of):
    report = report_of(name)
    axes = axes_of(report, "Rows, ranked by response", modelled(report), "Responses in ascending order")
    fit, (line,), (drawn,) = oracle_of(report).fit, solid_lines(axes), points(axes)
    observed = fit.model.endog
    assert_points(line, 100 * (np.arange(fit.nobs) + 0.5) / fit.nobs, np.sort(observed) - observed.mean())
    assert_allclose(drawn[:, 0], line[:, 0])
    assert_points(np.column_stack([line[:, 1], drawn[:, 1]]), observed - observed.mean(), fit.resid)


@pytest.mark.parametrize("name", WITH_ROWS)
def test_residuals_against_the_fit_and_each_predictor(name, report_of):
    report = report_of(name)
    oracle, residual = oracle_of(report), "Weighted residual" if report.results["model"]["weights"] else "Residual"
    plots = [
        (
            axes_of(report, f"Fitted {modelled(report)}", residual, "Residuals against fitted values"),
            oracle.fit.predict(),
        )
    ]
    for item in report.results["description"]["numeric"][1:]:
        plots.append((axes_of(report, report.heading(item["name"]), residual), oracle.train[item["name"]]))
    for axes, x in plots:
        (drawn,), (trend,), (zero,) = points(axes), solid_lines(axes), dashed_lines(axes)
        assert_points(drawn, x, oracle.residuals)
        assert_allclose(zero[:, 1], 0)
        # The two smoothers choose their windows differently, so they agree only roughly.
        smooth = lowess(oracle.residuals, x, frac=0.67, it=0, xvals=np.array(trend[:, 0]))
        assert_allclose(trend[:, 1], smooth, atol=0.15 * oracle.residuals.std())


def test_residuals_in_order(report_of):
    report = report_of("time_series")
    oracle, (drawn,) = oracle_of(report), points(axes_of(report, "day", "Residual", "In order"))
    assert_points(drawn, (pd.to_datetime(oracle.train.day) - EPOCH).dt.days, oracle.residuals)


@pytest.mark.parametrize("name", WITH_ROWS)
def test_scale_location(name, report_of):
    report = report_of(name)
    axes = axes_of(report, f"Fitted {modelled(report)}", "√|studentised residual|", "Scale-location")
    oracle, (drawn,) = oracle_of(report), points(axes)
    assert_points(drawn, oracle.fit.predict(), np.sqrt(np.abs(oracle.studentised)))


@pytest.mark.parametrize("name", WITH_ROWS)
def test_normal_quantiles_and_their_band(name, report_of):
    report = report_of(name)
    axes, oracle = axes_of(report, "Normal quantile", "Studentised residual", "Normal Q-Q"), oracle_of(report)
    n, (drawn,), (band,) = len(oracle.train), points(axes), bands(axes)
    ranks = np.arange(1, n + 1)
    scores = stats.norm.ppf((ranks - 3 / 8) / (n + 1 / 4))  # Blom's
    assert_points(drawn, scores, np.sort(oracle.studentised))
    assert_allclose(band.index, scores, atol=1e-6)
    assert_allclose(band, stats.norm.ppf(stats.beta.interval(0.95, ranks, n + 1 - ranks)).T, atol=1e-6)


@pytest.mark.parametrize("name", WITH_ROWS)
def test_leverage_with_its_limits_and_named_rows(name, report_of):
    report = report_of(name)
    axes, oracle = axes_of(report, "Leverage", "Externally studentised residual"), oracle_of(report)
    df, (drawn,) = oracle.fit.df_resid, points(axes)
    external = oracle.studentised * np.sqrt((df - 1) / (df - oracle.studentised**2))
    assert_points(drawn, oracle.leverage, external)
    limit = stats.t.isf((1 - report.results["model"]["confidence"]) / 2 / len(external), df - 1)
    assert_allclose(sorted(line[0, 1] for line in dashed_lines(axes)), [-limit, 0, limit])
    names = oracle.train.id if report.results["model"]["id"] else (oracle.train.index + 1).astype(str)
    places = dict(zip(names, np.column_stack([oracle.leverage, external]), strict=True))
    assert axes.texts
    for text in axes.texts:
        assert_allclose(text.xy, places[text.get_text()])


@pytest.mark.parametrize("name", [*WITH_ROWS, "private", "failed_gates"])
def test_bias_and_coverage(name, report_of):
    report = report_of(name)
    bins, x_title = report.results["calibration"]["bins"], f"Fitted {report.heading(report.response)}"
    if report.logged:
        percents = ({key: 100 * np.expm1(b[key]) for key in ("bias", "bias_low", "bias_high")} for b in bins)
        bins = [b | own | {"fitted": np.exp(b["fitted"])} for b, own in zip(bins, list(percents), strict=True)]
    bias = axes_of(report, x_title, "Observed relative to fitted" if report.logged else "Observed − fitted", "Bias")
    assert_points(*points(bias), column(bins, "fitted"), column(bins, "bias"))
    assert_allclose(bars(bias), [[(b["fitted"], b["bias_low"]), (b["fitted"], b["bias_high"])] for b in bins])
    coverage = axes_of(report, x_title, "Rows inside their interval", "Coverage")
    (drawn, *_), (band,), (nominal,) = points(coverage), bands(coverage), dashed_lines(coverage)
    assert_allclose(drawn, [(b["fitted"], 100 * b["pi_coverage"]) for b in bins])
    assert_allclose(band, [(100 * b["coverage_low"], 100 * b["coverage_high"]) for b in bins])
    assert_allclose(nominal[:, 1], 100 * report.results["model"]["confidence"])


def test_coverage_of_the_classical_intervals_is_drawn_beside_the_calibrated(report_of):
    report = report_of("skewed_with_floor")
    axes, bins = (
        axes_of(report, "Fitted y", "Rows inside their interval", "Coverage"),
        report.results["calibration"]["bins"],
    )
    assert [text.get_text() for text in axes.get_legend().texts] == ["Calibrated", "Classical"]
    for drawn, key in zip(points(axes), ("pi_coverage", "pi_coverage_classical"), strict=True):
        assert_allclose(drawn[:, 1], 100 * column(bins, key))


@pytest.mark.parametrize("name", [*WITH_ROWS, "skewed_with_floor"])
def test_each_printed_row_of_a_tail_is_drawn_in_the_responses_own_units(name, report_of):
    report = report_of(name)
    units, missed = "_original" if report.logged else "", 0
    for (subset, side), (tail, end) in product(SUBSETS.items(), TAILS.items()):
        axes = axes_of(report, "Rows, the most extreme first", report.heading(report.response), f"{subset}, {tail}")
        rows = list(enumerate(report.results["deciles"][side][end]["rows"], 1))
        legend = axes.get_legend()
        inks = {text.get_text(): key.get_color() for text, key in zip(legend.texts, legend.legend_handles, strict=True)}
        columns = {to_hex(each.get_color()[0]): each.get_segments() for each in axes.collections}
        for kind in ("pi", "ci"):
            expected = [[(x, row[f"{kind}_low{units}"]), (x, row[f"{kind}_high{units}"])] for x, row in rows]
            assert_allclose(columns[inks[f"{report.level} {kind.upper()}"]], expected)
        drawn = {line.get_marker(): line.get_xydata().tolist() for line in axes.lines}
        for marker, outside in {"o": False, "x": True}.items():
            expected = [(x, row[f"observed{units}"]) for x, row in rows if row["outside"] == outside]
            assert_allclose(drawn.get(marker, []), expected)
        missed += len(drawn.get("x", []))
    assert (f"rows, {missed} fall" if missed else "All of them fall inside") in report.text


def test_pairs_of_variables(report_of):
    report = report_of("example")
    train = oracle_of(report).train
    for x, y in [("flipper_length_mm", "body_mass_g"), ("bill_depth_mm", "flipper_length_mm")]:
        assert_points(*points(axes_of(report, report.heading(x), report.heading(y))), train[x], train[y])


def test_the_matrix_of_pairs_is_named_by_its_edges(report_of):
    report = report_of("log_with_problems")
    train = oracle_of(report).train.rename(columns=report.label)
    (cells,) = (figure.axes for _, figure in report.figures if len(figure.axes) > 1)
    above = {axes.get_position().x0: axes.get_title() for axes in cells if axes.get_title()}
    beside = {axes.get_position().y0: axes.get_ylabel() for axes in cells if axes.get_ylabel()}
    assert len(cells) == 6
    for axes in cells:
        assert_points(*points(axes), train[above[axes.get_position().x0]], train[beside[axes.get_position().y0]])


@pytest.mark.parametrize("name", ["one_predictor", "calibration_line"])
def test_the_fitted_line_and_its_band(name, report_of):
    report = report_of(name)
    axes, data = axes_of(report, "x", "y"), pd.read_csv(report.folder.parent / "data.csv")
    robust = report.results["fit"]["standard_errors"] == "cr2"
    (line,), (band,), (low, high) = solid_lines(axes), bands(axes), dashed_lines(axes)
    fit = smf.ols("y ~ x", data).fit(cov_type="HC2" if robust else "nonrobust", use_t=True)
    expected = fit.get_prediction(pd.DataFrame({"x": line[:, 0]})).summary_frame()
    assert_points(*points(axes), data.x, data.y)
    assert_allclose(line[:, 1], expected["mean"])
    # Robust limits have fewer df than statsmodels gives them.
    assert_allclose(band["max"] - line[:, 1], expected.mean_ci_upper - expected["mean"], rtol=0.1 if robust else 1e-7)
    if report.results["intervals"]["kind"] == "classical":
        assert_points(low, line[:, 0], expected.obs_ci_lower)
        assert_points(high, line[:, 0], expected.obs_ci_upper)
    else:
        rows = pd.read_csv(report.folder / "observations.csv")
        for drawn, limit in ((low, rows.pi_low), (high, rows.pi_high)):
            assert_allclose(np.interp(rows.x, *drawn.T), limit, atol=0.03 * np.ptp(limit))
        assert "the calibrated prediction interval for a new row (dashed)" in report.text


def test_the_box_cox_profile(report_of):
    report = report_of("one_predictor")
    (line,) = solid_lines(axes_of(report, "Power of the response", "Log-likelihood", "Box-Cox profile"))
    train, likelihoods = oracle_of(report).train, []
    for power in line[:, 0]:
        fit = smf.ols("y ~ x", train.assign(y=stats.boxcox(train.y / stats.gmean(train.y), power))).fit()
        likelihoods.append(fit.llf)
    assert_allclose(line[:, 1] - line[:, 1].max(), np.array(likelihoods) - max(likelihoods), atol=1e-4)


def test_an_interaction_has_a_curve_and_band_for_each_level_in_original_units(report_of):
    report = report_of("log_with_problems")
    axes, oracle = axes_of(report, "Area (m²)", "Fitted Price (EUR)", "By Town"), oracle_of(report)
    legend, held = axes.get_legend(), oracle.train[["z", "twin"]].mean().to_dict()
    assert [text.get_text() for text in legend.texts] == ["a", "b", "c"]
    for text, key, line, band in zip(legend.texts, legend.legend_handles, axes.lines, bands(axes), strict=True):
        cases = pd.DataFrame({"x": line.get_xdata(), "g": text.get_text()} | held)
        expected = np.exp(oracle.fit.get_prediction(cases, weights=1).summary_frame())
        assert key.get_color() == line.get_color()
        assert_allclose(line.get_ydata(), expected["mean"])
        assert_allclose(band, expected[["mean_ci_lower", "mean_ci_upper"]])


def test_an_added_variable_plot(report_of):
    report = report_of("log_with_problems")
    axes, oracle = axes_of(report, "z, adjusted", "log(Price), adjusted"), oracle_of(report)
    x, y = (smf.ols(f"{left} ~ x * g + twin", oracle.train).fit().resid for left in ("z", "np.log(y)"))
    assert_points(*points(axes), x, y)
    (line,) = solid_lines(axes)
    assert_allclose(line[:, 1], oracle.fit.params["z"] * line[:, 0])


def test_a_private_report_draws_no_row(report_of):
    report = report_of("private")
    (drawn,), data = points(axes_of(report, "x", "y")), pd.read_csv(report.folder.parent / "data.csv")
    assert "the most extreme first" not in report.text
    assert len(drawn) <= report.results["rows"]["train"] / 5
    assert not set(map(tuple, drawn.round(3))) & set(zip(data.x, data.y, strict=True))
    assert drawn[:, 1].mean() == pytest.approx(report.results["fit"]["response_mean"], rel=0.01)


@pytest.mark.parametrize(("title", "key"), [("Rows fitted", "rows"), ("Typical error (RMSE)", "test_error")])
def test_the_history_of_runs(title, key, report_of):
    report = report_of("second_run")
    axes, history = axes_of(report, "Run", "Rows" if key == "rows" else "y", title), report.results["history"]
    days = [pd.Timestamp(own["time"]).timestamp() / 86400 for own in history]
    assert points(axes)[-1] == pytest.approx(np.column_stack([days, column(history, key)]))
    assert all(label.get_text() in ("14 Nov 2023", "15 Nov 2023") for label in axes.get_xticklabels())


@pytest.mark.parametrize("term", ["x", "z"])
def test_each_groups_estimate_lies_beside_its_name(term, report_of):
    report = report_of("groups")
    axes = axes_of(report, "Estimate", "", term)
    places = dict(zip((label.get_text() for label in axes.get_yticklabels()), axes.get_yticks(), strict=True))
    fitted = [group for group in report.results["groups"] if not group["error"]]
    (drawn,) = points(axes)
    for group, point, bar in zip(fitted, drawn, bars(axes), strict=True):
        (item,) = (item for item in group["coefficients"] if item["term"] == term)
        y = places[group["name"]]
        assert_allclose([point, *bar], [(item["estimate"], y), (item["ci_low"], y), (item["ci_high"], y)])
