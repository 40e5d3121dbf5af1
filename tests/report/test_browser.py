import shutil

import pytest
from playwright.sync_api import sync_playwright

from regreport import analyze
from regreport.backends.table import html_of
from tests.report.awkward import wide
from tests.report.purposes import material_of
from tests.support import penguins

pytestmark = pytest.mark.external


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.fail("Chromium is not installed; see docs/testing.md", pytrace=False)
    path = tmp_path_factory.mktemp("html") / "report.html"
    analyze(wide(), "Y" * 60 + " ~ .", report={"notes": "![x](http://127.0.0.1:9/x.png) <img src=x>"}).to_html(path)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium), path.as_uri()


@pytest.mark.parametrize(("width", "script"), [(1400, True), (375, True), (375, False)])
def test_offline_quiet_and_no_wider_than_the_window(report, width, script):
    browser, address = report
    page, events = browser.new_page(viewport={"width": width, "height": 800}, java_script_enabled=script), []
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", events.append)
    page.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
    page.goto(address)
    assert events == [address]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.alt && image.naturalWidth)")
    assert page.evaluate("getComputedStyle(document.querySelector('nav')).position") == (
        "fixed" if width > 999 else "static"
    )


@pytest.mark.parametrize(("locale", "thousands", "point"), [("en_US", ",", "."), ("de_DE", ".", ",")])
def test_tables_sort_by_number(report, locale, thousands, point):
    settings = {"locale": locale, "sections": ["model"]}
    page = report[0].new_page()
    page.set_content(analyze(penguins(), "body_mass_g ~ flipper_length_mm + species + sex", report=settings).to_html())
    table = page.locator("#model table").first
    table.get_by_role("button", name="Lower", exact=True).click()
    place = table.locator(".heads th").all_text_contents().index("Lower") + 1
    cells = table.locator(f"tbody td:nth-child({place})").all_inner_texts()
    values = [float(text.replace("−", "-").replace(thousands, "").replace(point, ".")) for text in cells]
    assert values == sorted(values)
    assert values[0] < -1000


SCROLLED = """table => {
  const frame = table.parentNode, edge = frame.getBoundingClientRect();
  const firsts = [...table.rows].map(row => row.cells[0]);
  const hidden = [];
  for (const head of [...table.querySelector(".heads").cells].slice(1)) {
    frame.scrollLeft += head.getBoundingClientRect().right - edge.right;
    const own = head.getBoundingClientRect(), first = firsts.at(-1).getBoundingClientRect();
    if (own.right > edge.right + 1 || own.left < first.right - 1) hidden.push(head.textContent);
  }
  const left = part => Math.abs(part.getBoundingClientRect().left - edge.left) < 1;
  const opaque = cell => getComputedStyle(cell).backgroundColor.startsWith("rgb(");
  const fixed = [...firsts, table.caption].every(left) && firsts.every(cell => opaque(cell) && cell.colSpan === 1);
  return {caption: table.caption.textContent, scrolled: frame.scrollLeft > 0, hidden, fixed};
}"""


@pytest.mark.parametrize("width", [320, 375])
@pytest.mark.parametrize("purpose", ["awkward", "prediction", "trial", "groups"])
def test_on_a_phone_every_column_comes_into_view_beside_the_first(report, purpose, width, tmp_path):
    page = report[0].new_page(viewport={"width": width, "height": 700})
    if purpose == "awkward":
        page.goto(report[1])
    else:
        page.set_content(html_of(material_of(purpose, tmp_path)).decode())
    tables = [table.evaluate(SCROLLED) for table in page.locator(".table table").all()]
    assert any(table["scrolled"] for table in tables)
    assert [table for table in tables if table["hidden"] or not table["fixed"]] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width
