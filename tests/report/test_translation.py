"""Reports of every purpose in a made-up language: no English word or number is left, in figures either."""

import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from babel.messages.pofile import write_po
from matplotlib.text import Text

from regreport.runs.translating import blank
from tests.printed.page import parse
from tests.printed.reports import EVERY_SECTION
from tests.support import run, sample

# Names of files, of config keys and of formula functions are the user's to type, and are not translated.
TYPED = r"data\.csv|[\w.]*_[\w.]+|\b[0-9a-f]{8,}\b|\bfit\.\w+|regreport|impute: 20"
TYPED += r"|\b(log|ns|poly|center|lag|weekday|sqrt)\("


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    """Every letter becomes ж. Russian has its own month names, a decimal comma, and no comma for thousands."""

    def made_up(english):
        english = english.replace("%(name)s", "") if "exported table" in english else english  # a file's name
        words = re.sub(r"(%\(\w+\)s)|[A-Za-z]", lambda found: found[1] or "ж", english)
        return re.sub(r"(?<=\d)\.(?=\d)", ",", words).replace("%%", " %%")

    catalog = blank(locale="ru")
    for message in filter(lambda own: own.id, catalog):
        plural = message.pluralizable
        message.string = tuple(map(made_up, [*message.id, message.id[1]])) if plural else made_up(message.id)
    path = tmp_path_factory.mktemp("words") / "words.po"
    with path.open("wb") as file:
        write_po(file, catalog)
    return path


def rows(n=150, seed=0):
    """Columns and levels have names of one letter, so any Latin word is the report's."""
    data = sample(n, seed).rename(columns={"id": "i"}).assign(d=pd.date_range("2023-01-01", periods=n))
    return data.assign(i=np.arange(n), a=np.resize(["p", "q", "r"], n))


def bent():
    data = rows(1500)
    data["y"] += 0.3 * (data.x - 10) ** 2
    data.loc[7, "y"] *= 3
    return data


def with_gaps():
    data = rows()
    return data.assign(x=data.x.mask(data.t % 7 == 0), g=data.g.mask(data.t % 11 == 0))


def prediction(publish):
    settings = {"model": {"selection": "backward", "hypotheses": ["x = 2"]}, "compare": {"z": "y ~ z"}, "split": {}}
    publish(bent(), report={"sections": EVERY_SECTION}, variables={"y": {"unit": "$"}}, **settings)


def valuation(publish):
    settings = {"variables": {"x": {"fill": "median"}, "y": {"format": "$#,##0.0"}}, "reading": {"id": "i"}}
    publish(with_gaps(), "log(y) ~ ns(x, 3) + center(z) * g", split={}, model={"pool_below": 31}, **settings)


def weighted(publish):
    model = {"weights": "w", "cluster": "c"}
    publish(rows(), "sqrt(y) ~ x * g + poly(z, 2)", model=model, gates=["fit.n > 999"], report={"row_level": False})


def trial(publish):
    focus = {"variable": "a", "randomised": True, "within": ["g", "z"], "baseline": ["w", "d"]}
    publish(with_gaps(), "y ~ a + x + z + g", focus=focus, compare={"A": "y ~ a"}, variables={"y": {"unit": "%"}})


def panel(publish):
    data = rows(200).assign(e=lambda own: 2000 + own.t % 4)
    publish(data, "y ~ x + z", model={"absorb": ["c", "e"], "cluster": "c"}, focus="x", compare={"A": "y ~ x"})


def imputation(publish):
    publish(with_gaps(), "y ~ a + x + g", model={"impute": 3}, focus="a")


def nightly(publish):
    data = rows(160)
    data.loc[150:, "y"] += 20
    for last in (140, 150, 160):
        settings = {"model": {"order": "d"}, "monitor": {"max_age": "2d"}, "split": {"last": "28d"}}
        publish(data[:last], "y ~ x + weekday(d) + lag(y, 1) + d", **settings)


def reference(publish):
    publish(rows(400), "y ~ x + g", centiles={"along": "x", "levels": [2.5, 50, 97.5]})


def calibration(publish):
    x = np.repeat([0, 0.5, 2, 4, 8, 16], 2)
    y = 3 * x - 0.03 * x**2 + np.random.default_rng(1).normal(0, 0.15, 12)
    publish(pd.DataFrame({"x": x, "y": y}), "y ~ x")


def groups(publish):
    for n in (120, 150):
        data = pd.concat([rows(150)[:n].query("g != 'c'"), rows(2).assign(g="t")])
        publish(data, "y ~ x + z", by="g", model={"order": "t"}, report={"sections": ["summary"]})


def groups_with_focus(publish):
    publish(rows(), "y ~ a + x", by="g", focus="a", report={"sections": ["summary"]})


def _texts(element):
    if element.tag not in ("style", "script", "code") and isinstance(element.tag, str):
        yield from (element.text or "", *(element.get(name, "") for name in ("alt", "aria-label", "title")))
        for child in element:
            yield from (*_texts(child), child.tail or "")


def leftovers(texts):
    """English words, and numbers with a decimal point or a percent sign that touches them."""
    found = {}
    for text in texts:
        bare = re.sub(TYPED, " ", re.sub(r"\S+ ~ .*|splines::.*|poly\(x.*", "", text))
        for own in re.finditer(r"[A-Za-z]{2,}|(?<![\d.])\d+\.\d+(?!\.\d)|\d%|\d{4}-\d\d-\d\d", bare):
            found.setdefault(own[0], bare[max(own.start() - 30, 0) : own.end() + 30])
    return found


@pytest.mark.parametrize(
    "case",
    [
        prediction,
        valuation,
        weighted,
        trial,
        panel,
        imputation,
        nightly,
        reference,
        calibration,
        groups,
        groups_with_focus,
    ],
)
def test_no_english_is_left(case, catalogue, tmp_path, monkeypatch):
    drawn, printed, draw = list[str](), list[str](), Text.draw

    def noting(self, renderer):
        drawn.append(self.get_text())
        draw(self, renderer)

    monkeypatch.setattr(Text, "draw", noting)

    def publish(data, formula="y ~ x + z + g", report=None, **settings):
        report = {"locale": "ru_RU", "wording": str(catalogue)} | (report or {})
        formats = ["html", "docx"] if case is trial else ["html"]
        run(tmp_path, data, formula, report=report, output={"formats": formats, "keep_runs": 0}, **settings)
        for path in (tmp_path / "outputs").rglob("report.html"):
            page = parse(path)
            assert page.get("lang") == "ru-RU"
            printed.extend(_texts(page))
        for path in (tmp_path / "outputs").rglob("report.docx"):
            with zipfile.ZipFile(path) as file:
                parts = [
                    file.read(name).decode()
                    for name in file.namelist()
                    if name.startswith("word/") and name.endswith(".xml")
                ]
            for paragraph in "".join(parts).split("</w:p>"):
                printed.append("".join(re.findall(r"<w:t(?: [^>]*)?>([^<]*)", paragraph)).replace("&lt;", "<"))

    case(publish)
    assert "жжж" in "".join(printed)
    assert "жжж" in "".join(drawn) or case in (groups, groups_with_focus)
    left = leftovers([*printed, *drawn])
    assert not left, "\n".join(f"LEFT {word}: {where}" for word, where in left.items())


def test_the_check_finds_what_is_left():
    assert list(leftovers(["жжж of 1.5", "12%, 2023-01-01", "ж 1,5 % x"])) == ["of", "1.5", "2%", "2023-01-01"]
