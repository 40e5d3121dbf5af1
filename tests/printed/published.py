"""A published report: its page and figures, beside the results and settings that they must agree with."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from matplotlib.figure import Figure

from tests.printed.page import as_text, parse, read_table
from tests.support import load


@contextmanager
def figures_drawn() -> Iterator[list[Figure]]:
    """Collects the Figures as matplotlib draws them, so that the ones checked are the ones on the page."""
    drawn, draw = [], Figure.draw

    def record(figure, renderer):
        if figure not in drawn:
            drawn.append(figure)
        draw(figure, renderer)

    with mock.patch.object(Figure, "draw", record):
        yield drawn


class Published:
    def __init__(self, folder: Path, figures: list[Figure]) -> None:
        page = parse(folder / "report.html")
        self.folder = folder
        self.results = load(folder / "results.json")
        self.variables = load(folder / "manifest.json")["config"]["variables"]
        self.text = as_text(page)
        self.tables = [read_table(table) for table in page.iter("table")]
        self.whiskers = [title.text for title in page.iter("{http://www.w3.org/2000/svg}title")]
        """The words that stand for each row of a forest plot."""
        alts = [image.get("alt") for image in page.iter("img")]
        # The groups' own reports are drawn before their overview.
        self.figures = list(zip(alts, figures[-len(alts) :], strict=True))

    def label(self, name: str) -> str:
        return self.variables.get(name, {}).get("label") or name

    def heading(self, name: str) -> str:
        unit = self.variables.get(name, {}).get("unit")
        return f"{self.label(name)} ({unit})" if unit else self.label(name)

    @property
    def logged(self) -> bool:
        return self.results["model"]["formula"].startswith("log(")

    @property
    def response(self) -> str:
        return self.results["description"]["numeric"][0]["name"]

    @property
    def level(self) -> str:
        return f"{self.results['model']['confidence']:.0%}"

    def section(self, title: str) -> list[str]:
        """The lines under a heading; none where it is not printed."""
        found = re.search(rf"(?ms)^## (?:\d+ )?{re.escape(title)}\n(.*?)(?=^## |\Z)", self.text)
        return list(filter(None, found[1].splitlines())) if found else []
