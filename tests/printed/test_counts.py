"""Page 1 of a report on one effect counts the same rows as its sections, and as the data."""

import re

import numpy as np
import pytest

from tests.printed.page import parse, read_table, text_of
from tests.support import run, sample

ROWS, NO_RESPONSE, NO_PREDICTOR = 300, 21, 13
CASES = {
    "complete cases": {},
    "trial": {"focus": {"variable": "g", "randomised": True}},
    "imputed": {"model": {"impute": 5}},
    "split": {"split": {"train": 0.7}},
    "imputed and split": {"model": {"impute": 5}, "split": {"train": 0.7}},
    "filtered": {"reading": {"filter": "t >= 10"}},
    "zero weights": {"model": {"weights": "w"}},
    "singletons": {"model": {"absorb": ["c"]}},
}


def gappy():
    """The first ten rows lack the response, as do some of those with no weight. Two rows are wild and two alone."""
    data = sample(ROWS).assign(t=range(ROWS))
    data.loc[[100, 200], "y"] += 40
    data.loc[: NO_RESPONSE - 1, "y"] = np.nan
    data.loc[50 : 50 + NO_PREDICTOR - 1, "z"] = np.nan
    data.loc[18:24, "w"] = 0
    data.loc[[150, 151], "c"] = [998, 999]
    return data


def count(pattern, text):
    found = {int(number) for number in re.findall(pattern, text)}
    assert len(found) == 1, (pattern, found)
    return found.pop()


@pytest.mark.parametrize("case", CASES)
def test_page_1_and_the_sections_count_alike(tmp_path, case):
    rows = run(tmp_path, gappy(), output={"formats": ["html"]}, **{"focus": "g"} | CASES[case]).results.rows
    page = parse(tmp_path / "outputs/report.html")
    text, tables = text_of(page.find("body")), list(map(read_table, page.iter("table")))

    used, lost = count(r"The analysis uses (\d+) rows", text), count(r"another (\d+) were left out", text)
    imputed = count(r"imputed in (\d+) of the rows", text) if "imputed" in case else 0
    incomplete = NO_RESPONSE + NO_PREDICTOR - (10 if case == "filtered" else 0)
    assert (used, lost + imputed) == (rows.train, incomplete)

    assert count(r"(\d+) rows \(\S+\) have a missing value", text) == incomplete
    assert count(r"(\d+) observations \(\S+\) (?:were excluded because|had missing values)", text) == lost
    assert count(r"Overall \(n = (\d+)\)", text) == (ROWS if case == "trial" else used)
    assert count(r"This left (\d+) observations", text) == used + rows.test
    if imputed:
        assert count(r"The other (\d+) were left out", text) == lost
        assert count(r"(\d+) complete (?:rows|cases)", text) == used - imputed
    if case == "singletons":
        assert count(r"Another (\d+) rows were left out", text) == count(r"(\d+) singleton", text) >= 2

    [dropout] = [table for table in tables if "Excluded / Rows" in table.heads]
    *groups, overall = (dict(zip(dropout.heads, row, strict=True)) for row in dropout.rows)
    assert (int(overall["Excluded / Rows"]), int(overall["Analysed"])) == (lost, used)
    for own in groups:
        level, analysed = own["g"], own["Analysed"]
        told = f"{analysed} of {own['Rows']} in the “{level}” arm" if case == "trial" else f"“{level}” (n = {analysed})"
        assert told in text

    if not rows.test:
        assert count(r"(\d+) unusual rows", text) == count(r"identified (\d+) outlying", text) == 2
