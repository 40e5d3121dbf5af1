"""The docs' configs and commands run as written, their lists are whole, and their links resolve."""

import re
import runpy
import shutil
import subprocess
import sys
from dataclasses import is_dataclass
from itertools import pairwise
from typing import get_args, get_type_hints
from urllib.parse import urlsplit

import pytest
import yaml
from markdown_it import MarkdownIt

import regreport
from regreport import limits
from regreport.config.loading import load_config
from regreport.results.codes import FINDING_CODES
from regreport.results.stored import saved_fields
from regreport.results.types import Results
from tests.guides import follow
from tests.support import PENGUINS, ROOT

DOCS = ROOT / "docs"
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("data/*.md"), *DOCS.rglob("*.md")]


def blocks(page, *languages):
    return re.findall(rf"(?ms)^```({'|'.join(languages)})\n(.*?)^```", (DOCS / page).read_text("utf-8"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    shutil.copy(PENGUINS, tmp_path)
    monkeypatch.chdir(tmp_path)


def test_the_tutorial(tmp_path):
    assert follow(DOCS / "tutorial.md", tmp_path).mismatches == []
    assert len((tmp_path / "scored.csv").read_text().splitlines()) == 345


def test_the_python_page(tmp_path):
    (tmp_path / "example.py").write_text(blocks("python.md", "python")[0][1])
    runpy.run_path("example.py")
    assert all((tmp_path / name).exists() for name in ("report.pdf", "scored.parquet"))


@pytest.mark.parametrize(
    "text", [text for page in ("scheduling.md", "templates.md") for _, text in blocks(page, "yaml")]
)
def test_config_fragments(text):
    shutil.copy(DOCS / "page1.png", "map.png")
    base = {"data": {"path": "penguins.csv"}, "model": {"formula": "body_mass_g ~ flipper_length_mm + sex"}}
    config = base | {"split": {}, "output": {"formats": ["html"]}} | yaml.safe_load(text)
    assert load_config(config).data.sql or regreport.run(config)


def test_the_template_example(tmp_path):
    (tmp_path / "report.html").write_text(blocks("templates.md", "jinja")[0][1], "utf-8")
    config = {"data": {"path": "penguins.csv"}, "model": {"formula": "body_mass_g ~ sex"}, "report": {"templates": "."}}
    regreport.run(config)
    page = (tmp_path / "outputs/report.html").read_text("utf-8")
    assert ("Internal · Linear regression report" in page, "Adjusted R² is 0.178." in page) == (True, True)


def test_the_config_reference_is_current():
    made = subprocess.run([sys.executable, DOCS / "config_reference.py"], capture_output=True, check=True).stdout
    assert made == (DOCS / "config.md").read_bytes(), "run `make docs`"


def rows_under(page, heading):
    """The cells of each row of the first table under a heading."""
    section = (DOCS / page).read_text("utf-8").partition(f"\n## {heading}\n")[2]
    table = re.search(r"(?m)(^\|.*\n)+", section)[0]
    return [row.strip("| ").split(" | ") for row in table.splitlines()[2:]]


def names(cell):
    return re.findall(r"`([^`]+)`", cell)


def test_the_findings_are_those_listed():
    listed = [code for codes, _ in rows_under("report.md", "Findings") for code in names(codes)]
    assert sorted(listed) == sorted(FINDING_CODES)


def records_in(kind):
    return [kind] if is_dataclass(kind) else [record for part in get_args(kind) for record in records_in(part)]


def is_saved(path, kind=Results):
    """Whether results.json can hold a value at this list of keys."""
    return not path or any(
        path[0] in saved_fields(record) and is_saved(path[1:], get_type_hints(record)[path[0]])
        for record in records_in(kind)
    )


def test_the_keys_of_the_results_are_those_listed():
    rows = [(names(keys), names(fields)) for keys, fields in rows_under("report.md", "results.json")]
    assert sorted(key for keys, _ in rows for key in keys) == sorted(["format", *saved_fields(Results)])
    paths = [f"{key}.{field}" for keys, fields in rows for key in keys for field in fields]
    assert [path for path in [*paths, "fit.nothing"] if not is_saved(path.split("."))] == ["fit.nothing"]


def test_every_limit_is_listed():
    table = (DOCS / "data.md").read_text("utf-8").partition("## Limits")[2]
    small = [value for name, value in vars(limits).items() if name.isupper() and value < 1e6]
    assert [value for value in small if f"{value:,}" not in table] == []


def anchors(page):
    """Of its headings, as GitHub makes them."""
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    headings = [text.content for opening, text in pairwise(tokens) if opening.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def local_links(page):
    """Each file that it links or shows, with the anchor if there is one."""
    html = MarkdownIt().enable("table").render(page.read_text("utf-8"))
    targets = [urlsplit(target) for target in re.findall(r'<(?:a href|img src)="([^"]+)"', html)]
    return [((page.parent / to.path).resolve() if to.path else page, to.fragment) for to in targets if not to.scheme]


def broken_links(page):
    return [
        f"{file.name}#{anchor}"
        for file, anchor in local_links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]


def test_every_link_resolves():
    assert {page.name: broken for page in PAGES if (broken := broken_links(page))} == {}


def test_a_broken_link_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text('## The `x.y` one\n\n[1](#the-xy-one) [2](a.md#two) [3](b.md) `[4](c.md)` <img src="d.png">\n')
    assert broken_links(page) == ["a.md#two", "b.md#", "d.png#"]


def test_the_readme_links_every_page():
    linked = {file for file, _ in local_links(ROOT / "README.md")}
    assert [page.name for page in DOCS.rglob("*.md") if page not in linked] == []
