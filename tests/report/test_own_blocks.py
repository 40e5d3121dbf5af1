"""`report.blocks`, and images in the notes."""

import re

import pytest
from PIL import Image

import regreport
from regreport import RegreportError, analyze
from tests.support import cli, load, run, sample, write_config


def page(*blocks, data=None, **report):
    data = sample() if data is None else data
    return analyze(data, "y ~ x + z + g", report={"blocks": list(blocks), **report}).to_html()


def own_texts(html):
    return [text.strip() for text in re.findall(r'(?s)<div class="notes">(.*?)</div>', html)]


def section_of(html, words):
    return re.findall(r'<section[^>]*? (?:id|class)="([\w-]+)', html[: html.index(words)])[-1]


def test_values_come_from_the_results():
    found = analyze(sample(), "y ~ x + z + g")
    text = "{{ fit.n }}; {{results.fit.r_squared|percent(1)}}; {{ coefficients.x.estimate | fixed(3) }}; "
    text += r"{{ coefficients.g[b].p_value | p_value }}; {{ validation.rmse }}; \{{ fit.n }}"
    share, slope = f"{found.fit.r_squared:.1%}", f"{found.coefficients['x'].estimate:.3f}"
    expected = f"<p>200; {share}; {slope}; &lt;0.0001; —; {{{{ fit.n }}}}</p>"
    assert own_texts(page({"after": "model", "markdown": text})) == [expected]


def test_a_value_that_looks_like_markup_stays_text():
    data = sample().replace({"g": {"b": "b*c*![d](e)<i>"}})
    (text,) = own_texts(page({"after": "data", "markdown": "{{ coefficients[3].term }}"}, data=data))
    assert text == "<p>g[b*c*![d](e)&lt;i&gt;]</p>"


@pytest.mark.parametrize(("after", "printed"), [("summary", "summary"), ("Model", "model"), ("missing", "data")])
def test_a_block_ends_its_section_or_the_last_one_before_it(after, printed):
    assert section_of(page({"after": after, "markdown": "Signed off."}), "Signed off.") == printed


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ({"after": "modle", "markdown": "a"}, "Did you mean 'model'"),
        ({"after": "collinearity", "markdown": "a"}, "lacks 'collinearity'"),
        ({"after": "model"}, "needs `markdown`"),
        ({"after": "model", "markdown": "{{ fit.r_square }}"}, "r_squared"),
        ({"after": "model", "markdown": "{{ coefficients.dose.t }}"}, "nothing named 'dose'"),
        ({"after": "model", "markdown": "{{ fit.n | upper }}"}, "no style 'upper'"),
        ({"after": "model", "markdown": "{{ model.formula | percent }}"}, "cannot be printed"),
        ({"after": "model", "markdown": "{{ fit }}"}, "several values"),
        ({"after": "model", "markdown": "{{ ''.__class__ }}"}, "__class__"),
        ({"after": "model", "markdown": "![a](nowhere.png)"}, "nowhere.png is not a file"),
    ],
)
def test_mistakes_are_named(block, message):
    with pytest.raises(RegreportError, match=message) as caught:
        page(block)
    assert "report.blocks.0" in caught.value.place


def test_local_images_are_embedded_and_no_other_is_fetched(tmp_path):
    for name in ("a map.png", "é.jpg"):
        Image.new("RGB", (40, 30), "red").save(tmp_path / name)
    report = {
        "notes": "![Map](<a map.png>) and ![Far](https://example.invalid/x.png)",
        "blocks": [{"after": "data", "image": str(tmp_path / "é.jpg"), "caption": "Sites [2]"}],
    }
    run(tmp_path, report=report, output={"formats": ["html", "pdf"]})
    notes, picture = own_texts((tmp_path / "outputs/report.html").read_text(encoding="utf-8"))
    assert re.fullmatch(r'<p><img src="data:image/png;base64,[^"]+" alt="Map" /> and Far</p>', notes)
    assert re.fullmatch(r'<p><img src="data:image/jpeg;base64,[^"]+" alt="Sites \[2\]" /></p>', picture)
    assert str(tmp_path) not in str(load(tmp_path / "outputs/manifest.json"))


def test_a_changed_image_is_a_changed_input(tmp_path):
    config = write_config(tmp_path, report={"notes": "![Map](map.png)"})
    prints = set()
    for colour in ("red", "blue"):
        Image.new("RGB", (4, 3), colour).save(tmp_path / "map.png")
        prints.add(regreport.run(config).run.fingerprint)
    assert len(prints) == 2
    assert cli("verify", config).returncode == 0
