import shutil

import pytest
from playwright.sync_api import sync_playwright

from regreport import analyze
from tests.report.awkward import wide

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


def test_tables_sort_by_number(report):
    page = report[0].new_page()
    page.goto(report[1])
    table = page.locator("#model table").first
    table.get_by_role("button", name="t", exact=True).click()
    place = table.locator(".heads th").all_text_contents().index("t") + 1
    cells = table.locator(f"tbody td:nth-child({place})").all_inner_texts()
    values = [float(text.replace("−", "-")) for text in cells]
    assert values == sorted(values) != []
