import io

import numpy as np
import pytest
from PIL import Image

from regreport.report.canvas import draw
from regreport.report.panels import Axis, Mark, Panel


@pytest.mark.parametrize(("y", "rising"), [(Axis("y"), True), (Axis(names=["first", "second"]), False)])
def test_points_land_where_the_axes_say(y, rising):
    (png,) = draw([Panel("", Axis("x"), y, [Mark("dots", [0, 1], [0, 1])])], "#ff0000")
    red, green, _ = np.asarray(Image.open(io.BytesIO(png))).astype(int).transpose(2, 0, 1)
    down, across = np.nonzero(red - green > 150)
    assert np.corrcoef(across, down)[0, 1] == pytest.approx(-1 if rising else 1, abs=0.01)
