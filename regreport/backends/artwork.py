"""Each numbered figure and each forest plot as one piece of artwork for a journal. Lengths are in points."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from matplotlib.figure import Figure
from PIL import Image

from regreport.backends.figures import draw_panel
from regreport.backends.forest_figure import forest_figure, lettering
from regreport.backends.grid import PAGE_WIDTH, fit_table
from regreport.backends.layout import rows_of
from regreport.backends.style import StyledFigure, own_style
from regreport.report.blocks import ReportFigure, ReportTable
from regreport.report.document import Document
from regreport.report.panels import Panel

ONE_COLUMN, TWO_COLUMNS = 85 / 25.4 * 72, 170 / 25.4 * 72
_LETTER_SIZE, _LETTER_ROOM = 10, 12
_SHARP, _LEAST_DPI = 600, 300
_TALLEST_SHARP = 10  # inches; a taller picture would take too much memory at 600 dpi


@dataclass(frozen=True)
class Artwork:
    name: str
    """Its number in the report and its subject, such as `figure-03-assumptions`."""
    caption: str
    time: str
    draw: Callable[[], Figure]
    """Makes it afresh, since a Figure holds on to the pixels that it was last saved with."""

    def pdf(self) -> bytes:
        file = io.BytesIO()
        metadata = {"Title": self.caption, "CreationDate": datetime.fromisoformat(self.time)}
        with own_style({"pdf.fonttype": 42}):  # journals refuse Type 3 fonts
            Figure.savefig(self.draw(), file, format="pdf", metadata=metadata)
        return file.getvalue()

    def png(self) -> bytes:
        """In RGB, as journals refuse the alpha channel that `savefig` writes."""
        figure = self.draw()
        dpi = _SHARP if figure.get_figheight() <= _TALLEST_SHARP else _LEAST_DPI
        drawn, file = io.BytesIO(), io.BytesIO()
        figure.savefig(drawn, format="png", dpi=dpi, pil_kwargs={"compress_level": 0})
        Image.open(drawn).convert("RGB").save(file, "PNG", dpi=(dpi, dpi), compress_level=3)
        return file.getvalue()


def artworks(document: Document, accent: str) -> Iterator[Artwork]:
    """In the report's order. Nothing is drawn until it is asked for."""
    make = partial(Artwork, time=document.run.time)
    for section in filter(None, (document.summary, *document.sections)):
        for block in section.blocks:
            if isinstance(block, ReportFigure):
                draw = partial(_composed, block.panels, accent, document.say)
                yield make(name=_name("figure", block.number, section.name), caption=block.caption, draw=draw)
            elif isinstance(block, ReportTable) and block.most_rows and any(own.forest for own in block.columns):
                grids = [grid for grid in fit_table(block).grids if grid.forests]
                for place, grid in enumerate(grids, 1):
                    name = _name("table", block.number, block.name if place == 1 else f"{block.name}-{place}")
                    yield make(name=name, caption=block.caption, draw=partial(forest_figure, grid, TWO_COLUMNS, accent))


def _name(kind: str, number: int, subject: str) -> str:
    return "-".join([kind, f"{number:02}", *re.findall("[a-z0-9]+", subject.lower()[:40])])


def _composed(panels: Sequence[Panel], accent: str, say: Callable[..., str]) -> Figure:
    """Panels are drawn at the width that they get, and never scaled, so that type has one size in every figure."""
    rows = rows_of(panels, PAGE_WIDTH)
    across = [max(PAGE_WIDTH // max(panel.size[0] for panel in row), len(row)) for row in rows]
    across = [min(count, len(panels)) for count in across]
    single = len(panels) == 1 and panels[0].size[0] <= PAGE_WIDTH / 2
    wide = ONE_COLUMN if single else TWO_COLUMNS
    letters = [say("panel_letter", place=place) for place in range(len(panels))] if len(panels) > 1 else []
    above = _LETTER_ROOM if letters else 0
    heights = [max(panel.size[1] for panel in row) for row in rows]
    with own_style():
        figure = StyledFigure(figsize=(wide / 72, (sum(heights) + above * len(rows)) / 72))
        bands = figure.add_gridspec(2 * len(rows), height_ratios=[own for tall in heights for own in (above, tall)])
        unused = iter(letters)
        for line, (row, count, tall) in enumerate(zip(rows, across, heights, strict=True)):
            places = figure.add_subfigure(bands[2 * line + 1, 0]).subfigures(1, count, squeeze=False, wspace=0)[0]
            for panel, place in zip(row, places, strict=False):
                draw_panel(place, replace(panel, size=(round(wide / count), tall)), accent)
                if letter := next(unused, ""):
                    place.text(
                        1 / (wide / count), 1 + 2 / tall, letter, font=lettering(letter, _LETTER_SIZE, bold=True)
                    )
    return figure
