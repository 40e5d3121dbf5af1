"""What an `Analysis` gives in Python."""

import html
import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import statsmodels.formula.api as smf
from matplotlib.figure import Figure
from pytest import approx

from regreport import RegreportError, analyze
from tests.support import TEXTBOOK, run, sample


def test_coefficients_answer_to_positions_terms_and_labels():
    found = analyze(sample(), "y ~ x + g", variables={"x": {"label": "Dose"}}).coefficients
    assert found["x"] is found["Dose"] is found[1]
    assert found["g[b]"].estimate == approx(smf.ols("y ~ x + g", sample()).fit().params["g[T.b]"])
    assert ("x" in found, "w" in found, len(found[1:])) == (True, False, 3)
    with pytest.raises(KeyError, match=r"Did you mean 'g\[b\]'"):
        found["g[B]"]


@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({"standard_errors": "classical"}, {}),
        ({"standard_errors": "hc3"}, {"cov_type": "HC3"}),
        ({"standard_errors": "cluster", "cluster": "c"}, {"cov_type": "cluster", "cov_kwds": {"groups": sample().c}}),
    ],
)
def test_vcov_is_that_of_statsmodels(settings, options):
    found = analyze(sample(), "y ~ x * z", **settings).vcov
    assert found.to_numpy() == approx(smf.ols("y ~ x * z", sample()).fit(**options).cov_params().to_numpy())
    assert list(found.index) == list(found.columns) == ["Intercept", "x", "z", "x:z"]


@pytest.mark.parametrize("settings", [{"absorb": "c", "cluster": "c"}, {"impute": 5}, {"weights": "w", "split": {}}])
def test_vcov_holds_the_printed_errors_and_nan_for_an_aliased_term(settings):
    data = sample().assign(twice=lambda d: 2 * d.x, z=lambda d: d.z.mask(d.t % 9 == 0))
    found = analyze(data, "y ~ x + twice + z", aliased="drop", **settings)
    assert np.sqrt(np.diag(found.vcov)) == approx([own.std_error for own in found.coefficients], nan_ok=True)
    assert found.vcov["twice"].isna().all()


def test_observations_are_those_of_the_frame_as_it_was():
    data = sample()
    oracle, found = smf.ols("y ~ x + z", data).fit(), analyze(data, "y ~ x + z", id="id", **TEXTBOOK)
    data["y"] = 0
    rows = found.observations
    assert list(rows.id) == list(data.id)
    assert rows.residual.to_numpy() == approx(oracle.resid.to_numpy())
    assert rows.cooks_d.to_numpy() == approx(oracle.get_influence().cooks_distance[0])


def test_observations_of_a_stream_that_is_read_once():
    assert len(analyze(pa.table(sample()).to_reader(), "y ~ x").observations) == 200


@pytest.mark.parametrize("settings", [{}, {"by": "g"}, {"split": {}, "model": {"order": "t"}}])
def test_observations_of_a_run_are_those_that_it_writes(tmp_path, settings):
    found = run(tmp_path, None, "y ~ x + z", output={"observations": "parquet"}, **settings)
    pattern, found = ("groups/b-*/observations.parquet", found["b"]) if "by" in settings else ("observations.*", found)
    pd.testing.assert_frame_equal(found.observations, pd.read_parquet(next((tmp_path / "outputs").glob(pattern))))


def test_observations_are_refused_once_the_file_has_changed(tmp_path):
    found = run(tmp_path)
    sample(seed=1).to_csv(tmp_path / "data.csv", index=False)
    with pytest.raises(RegreportError, match="changed since the run"):
        _ = found.observations


def test_no_rows_leave_a_private_or_pickled_analysis(tmp_path):
    private = {"report": {"row_level": False}}
    for found in (analyze(sample(), "y ~ x", **private), run(tmp_path, **private)):
        with pytest.raises(RegreportError, match="no single rows"):
            _ = found.observations
    copy = pickle.loads(pickle.dumps(analyze(sample(), "y ~ x")))
    assert copy.fit.n == 200
    with pytest.raises(RegreportError, match="has no rows"):
        _ = copy.observations


def test_a_notebook_shows_page_1_alone():
    found = analyze(sample(), "y ~ x + z + g")
    shown = html.unescape(found._repr_html_())
    assert '<section class="summary' in shown
    assert "data:image/png" in shown
    assert ("<caption" in shown, "font:4" in shown) == (False, False)
    assert len(shown) < len(found.to_html()) / 10


def test_tables_do_not_depend_on_the_sections():
    whole, trimmed = (analyze(sample(), "y ~ x + z", report=own) for own in ({}, {"sections": ["summary"]}))
    assert trimmed.tables.keys() == whole.tables.keys() >= {"coefficients", "collinearity"}
    assert list(trimmed.tables["coefficients"].estimate) == [item.estimate for item in whole.coefficients]


def test_figures_are_those_that_a_run_writes(tmp_path):
    found = run(tmp_path, None, "y ~ x", report={"sections": ["assumptions"]}, output={"formats": ["figures"]})
    figures = found.figures
    assert sorted(figures) == sorted(path.stem for path in (tmp_path / "outputs/figures").glob("*.png"))
    figure = next(iter(figures.values()))
    assert isinstance(figure, Figure)
    figure.axes[0].set_title("Mine")
    figure.savefig(tmp_path / "mine.svg")
    assert "Mine" in (tmp_path / "mine.svg").read_text(encoding="utf-8")


def test_word_from_python_is_the_published_file(tmp_path):
    found = run(tmp_path, report={"sections": ["summary", "model"]}, output={"formats": ["docx"]})
    assert found.to_docx() == (tmp_path / "outputs/report.docx").read_bytes()
