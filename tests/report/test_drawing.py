import io
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pytest
from PIL import Image

from regreport.analysis.views import smooth
from regreport.backends.figures import figure_of, png_of
from regreport.report.panels import Axis, Mark, Panel, level

RED = "#ff0000"
CALLERS = {
    "font.family": ["serif"],
    "font.size": 30.0,
    "text.usetex": True,
    "text.hinting": "no_hinting",
    "figure.facecolor": "black",
    "figure.autolayout": True,
    "axes.facecolor": "grey",
    "xtick.minor.visible": True,
    "path.sketch": (1.0, 100.0, 2.0),
    "path.snap": False,
    "savefig.bbox": "tight",
    "savefig.dpi": 20.0,
    "savefig.transparent": True,
}


def busy():
    marks = [level(), Mark("dots", [0, 1, 2], [1, -1, 2]), Mark("line", [0, 2], [0, 1], "second")]
    return Panel("Title", Axis("x"), Axis("y"), marks, key=[("Rows", "main"), ("Trend", "second")])


def saved(figure):
    figure.savefig(file := io.BytesIO(), format="png")
    return file.getvalue()


def pixels(panel):
    return np.asarray(Image.open(io.BytesIO(png_of(figure_of(panel, RED))))).astype(int)


@pytest.mark.parametrize(("y", "rising"), [(Axis("y"), True), (Axis(names=["first", "second"]), False)])
def test_points_land_where_the_axes_say(y, rising):
    red, green, _ = pixels(Panel("", Axis("x"), y, [Mark("dots", [0, 1], [0, 1])])).transpose(2, 0, 1)
    down, across = np.nonzero(red - green > 150)
    assert np.corrcoef(across, down)[0, 1] == pytest.approx(-1 if rising else 1, abs=0.01)


def test_the_ground_is_white():
    assert np.median(pixels(busy()), axis=(0, 1)).tolist() == [255, 255, 255]


def test_the_callers_settings_neither_matter_nor_change():
    png, file = png_of(figure_of(busy(), RED)), saved(figure_of(busy(), RED))
    built_before = figure_of(busy(), RED)
    with matplotlib.rc_context(CALLERS):
        before = matplotlib.rcParams.copy()
        with ThreadPoolExecutor(3) as threads:
            assert set(threads.map(lambda _: png_of(figure_of(busy(), RED)), range(6))) == {png}
        assert saved(built_before) == saved(figure_of(busy(), RED)) == file
        assert [key for key in before if key != "backend" and matplotlib.rcParams[key] != before[key]] == []


def test_text_is_never_mathtext():
    text = r"$\no{$"  # as mathtext it is an error
    marks = [Mark("dots", [0], [0], text=text)]
    figure = figure_of(Panel(text, Axis(text, [text]), Axis(text, [text]), marks, key=[(text, "main")]), RED)
    saved(figure)
    shown = [item for item in figure.findobj(matplotlib.text.Text) if item.get_text() == text and item.get_visible()]
    assert [item.get_parse_math() for item in shown] == [False] * 7


def test_a_legend_shows_points_for_points_and_lines_for_lines():
    points, line = figure_of(busy(), RED).axes[0].get_legend().legend_handles
    assert (points.get_marker(), points.get_linestyle()) == ("o", "None")
    assert (line.get_marker(), line.get_linestyle()) == ("None", "-")


def test_no_trend_is_drawn_where_nearly_all_rows_share_one_value():
    rng = np.random.default_rng(0)
    rain = np.repeat([0, 0.01, 0.02, 0.03], [712, 9, 1, 1])
    assert smooth(rain, rng.normal(size=len(rain))) is None
    grid, trend = smooth(np.arange(100.0), 2 * np.arange(100.0))
    assert trend == pytest.approx(2 * grid)
