"""Number formats, currency signs, years, dates and locales, as the report prints them."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

from regreport import analyze
from regreport.amounts import YEARS, Unit, in_format, with_unit
from regreport.backends.ticks import Span, ticks_of
from regreport.errors import ConfigError
from regreport.notation import localised
from regreport.report.document import compose
from regreport.report.panels import Axis
from regreport.text import brief, fixed, long_date, number, p_phrase, percent, to_places
from regreport.wording import Wording, say
from tests.printed.page import as_text, parse, read_table
from tests.support import run, sample, write_config

HTML = {"formats": ["html"]}
DOLLARS = {"y": {"label": "Price", "unit": "$", "format": "$#,##0"}}


def spaced(text):
    return " ".join(text.split())


def houses():
    data = sample(120)
    built = np.random.default_rng(1).integers(1950, 2011, 120)
    sold = pd.date_range("2014-01-01", periods=120, freq="3D")
    return data.assign(y=(5000 * data.y + 300 * (built - 1950)).round(2), built=built, sold=sold)


def printed(folder, *arguments, **settings):
    """The report's text, and its tables by their first heads."""
    run(folder, *arguments, output=HTML, **settings)
    page = parse(folder / "outputs/report.html")
    return as_text(page), [read_table(table) for table in page.iter("table")]


@pytest.mark.parametrize(
    ("locale", "expected"),
    [
        ("en", "−1,234,567.50|0.25|1.50e−7|12.5%|p < 0.0001|13 August 2014|−$1,500"),
        ("en_US", "−1,234,567.50|0.25|1.50e−7|12.5%|p < 0.0001|August 13, 2014|−$1,500"),
        ("en_IN", "−12,34,567.50|0.25|1.50e−7|12.5%|p < 0.0001|13 August 2014|−$1,500"),
        ("de_DE", "−1.234.567,50|0,25|1,50e−7|12,5 %|p < 0,0001|13. August 2014|−1.500 $"),
        ("de_CH", "−1’234’567.50|0.25|1.50e−7|12.5%|p < 0.0001|13. August 2014|−$ 1’500"),
        ("fr_FR", "−1 234 567,50|0,25|1,50e−7|12,5 %|p < 0,0001|13 août 2014|−1 500 $"),
        ("sv_SE", "−1 234 567,50|0,25|1,50e−7|12,5 %|p < 0,0001|13 augusti 2014|−1 500 $"),
        ("tr_TR", "−1.234.567,50|0,25|1,50e−7|%12,5|p < 0,0001|13 Ağustos 2014|−$1.500"),
    ],
)
def test_each_kind_of_number_follows_the_locale(locale, expected):
    with localised(locale):
        texts = [fixed(-1234567.5, 2), brief(0.25), number(1.5e-7), percent(0.125, 1), p_phrase(1e-9)]
        texts += [long_date("2014-08-13"), with_unit(brief(-1500), "$")]
    assert spaced("|".join(texts)) == expected


@pytest.mark.parametrize(
    ("value", "words", "pattern", "expected"),
    [
        (1000, "$", "", "$1,000"),
        (-12.5, "US$/h", "", "−US$12.5/h"),
        (3, "£ million", "", "£3 million"),
        (3, "$1000s", "", "3 $1000s"),
        (40, "¢", "", "40 ¢"),
        (1234.4, "$", "$#,##0", "$1,234"),
        (1234.4, "USD", "$#,##0", "$1,234"),
        (1234.4, "€", "#,##0.00", "€1,234.40"),
        (1234.4, "kg", "0.0 kg", "1234.4 kg"),
        (-1234.4, "", "$#,##0;($#,##0)", "($1,234)"),
        (-1234.4, "", "'Rs.' #,##0", "−Rs. 1,234"),
        (12.34, "%", "0.0", "12.3%"),
        (0.43, "", "$#,##0", "$0.43"),
        (-0.004, "", "$#,##0.00", "−$0.0040"),
        (0, "", "$#,##0.00", "$0.00"),
        (1e30, "", "#,##0", "1" + ",000" * 10),
        (1234.4, "", "@@", "1200"),
        (1234.4, "", "0.0E0", "1.2E3"),
    ],
)
def test_an_amount_has_its_format_and_sign_once(value, words, pattern, expected):
    assert spaced(with_unit(brief(value), Unit(words, pattern))) == expected


def test_a_rounding_error_is_zero_and_a_sign_stays_in_front():
    assert to_places(-1.9e-17, 9) == "0"
    assert in_format(to_places(-1.9e-17, 2), Unit("", "$#,##0")) == "$0"
    assert in_format(to_places(1200.3, 1, signed=True), Unit("", "$#,##0")) == "+$1,200"


def test_lists_of_numbers_can_be_read_under_a_decimal_comma():
    environment = (german := Wording(locale="de_DE")).environment

    def said(source):
        return spaced(german.render(environment.from_string(source), {}))

    assert said("{{ [1, 2, 3.5]|map('brief')|listing }}") == "1; 2 and 3,5"
    assert said("{{ ['a', 'b', 'c']|listing }}") == "a, b and c"
    assert said("{% trans a=1.5, b=2 %}({{ a }}, {{ b }}) is over 0.5, at {{ b }}%{% endtrans %}") == (
        "(1,5; 2) is over 0,5, at 2 %"
    )


def test_what_the_analysis_said_is_written_again():
    message = say("estimate_with_limits", estimate=with_unit(number(1234.5), "€"), low=fixed(0.5, 1), high=brief(2e3))
    assert message == "€1,234 (0.5 to 2,000)"
    assert spaced(Wording(locale="de_DE").again(message)) == "1.234 € (0,5 to 2.000)"


@pytest.mark.parametrize(
    ("axis", "span", "expected"),
    [
        (Axis(format=YEARS), (2014.9, 2017.1), "2015|2016|2017"),
        (Axis(format="$#,##0"), (-1100, 1100), "−$1,000|−$500|$0|$500|$1,000"),
        (Axis(format="$#,##0"), (0.05, 0.45), "$0.1|$0.2|$0.3|$0.4"),
        (Axis(locale="de_DE", suffix="%"), (0.4, 1.6), "0,5 %|1,0 %|1,5 %"),
        (Axis(dates=True), (16071, 16436), "Jan 2014|Jul 2014"),
        (Axis(dates=True, locale="de_DE"), (16290, 16310), "13.08.2014|23.08.2014"),
    ],
)
def test_ticks(axis, span, expected):
    assert spaced("|".join(tick.label for tick in ticks_of(axis, Span(*span), 5))) == expected


def test_a_format_reaches_sentences_tables_and_axes(tmp_path):
    text, tables = printed(tmp_path, houses(), "y ~ x + z + built", variables=DOLLARS)
    found = analyze(houses(), "y ~ x + z + built", variables=DOLLARS)
    slope = found.results.coefficients[1]
    assert all(f"${value:,.0f}" in text for value in (slope.estimate, slope.ci_low, slope.ci_high))
    assert f"${found.results.fit.root_mse:,.0f}" in text
    assert not re.search(r"\d \$(?!\d)|\$\$", text)
    cells = {cell for table in tables for row in table.rows for cell in row}
    lowest = found.results.deciles.train.low
    assert {f"${value:,.0f}" for value in (houses().y.max(), lowest.fitted, lowest.rows[0]["pi_low"])} <= cells
    axes = {
        axis.title: axis.format
        for own in compose(found.results, found._theme.settings).panels()
        for axis in (own.x, own.y)
    }
    assert {axes[title] for title in axes if "Price" in title} == {"$#,##0"}
    assert (axes["built"], axes["x"]) == (YEARS, "")
    assert re.search(r"built.* of 10? years?\b", text)


def test_a_log_response_has_its_format_only_in_its_own_units(tmp_path):
    text, _ = printed(tmp_path, houses(), "log(y) ~ x + z + built", variables=DOLLARS)
    amounts = [float(own.replace(",", "")) for own in re.findall(r"\$([\d,]+(?:\.\d+)?)", text)]
    assert len(amounts) > 50
    assert min(amounts) > 50  # no logarithm, and no percentage, is written in dollars


def test_no_effect_or_limit_rounds_to_nothing(tmp_path):
    data = sample(120).assign(y=lambda rows: rows.y / 50)
    settings = {"variables": {"y": {"format": "$#,##0"}}, "focus": "g"}
    text, _ = printed(tmp_path, data, **settings)
    contrast = analyze(data, "y ~ x + z + g", **settings).results.focus.contrasts[0]
    assert all(f"${value:#.2g}" in text for value in (contrast.estimate, contrast.ci_low, contrast.ci_high))
    assert not re.search(r"\$0(?!\.\d*[1-9])", text)


def test_a_step_keeps_its_digits_whatever_the_format(tmp_path):
    text, _ = printed(tmp_path, variables={"x": {"format": "$#,##0", "per": 2.5}}, report={"sections": "effects"})
    assert "$2.5" in text


def test_years_and_dates_have_no_marks_or_decimals(tmp_path):
    data = houses()
    data.loc[3, "built"] = np.nan
    settings = {"variables": {"built": {"fill": "median"}}, "focus": {"variable": "g", "baseline": ["built", "sold"]}}
    for more in (settings, {}):
        text, _ = printed(tmp_path, data, "y ~ x + g + ns(built, 3) + ns(sold, 2)", **more)
        prose = re.sub(r"splines::.*", "", text)
        assert str(int(data.built.min())) in prose
        lines = [line for line in prose.splitlines() if "built" in line or "sold" in line]
        assert not [
            line
            for line in lines
            if re.search(r"\b(1,9[5-9]\d|2,0[01]\d|19[5-9]\d\.\d|16,[0-4]\d\d)\b", line) and "(spline" not in line
        ]


def test_a_year_that_has_moved_is_still_a_year(tmp_path):
    data = pd.concat([houses(), houses()[:60].assign(built=2080)]).assign(t=range(180))
    for rows in (120, 180):
        text, tables = printed(tmp_path, data[:rows], "y ~ x + built", model={"order": "t"}, monitor=True)
    before, now = (f"{part.built.mean():.0f}" for part in (data[:120], data))
    assert re.search(r"from about 19\d\d to 2080", text)
    assert ["built", before, now] in [row[:3] for table in tables for row in table.rows]


def test_a_response_of_dates_is_printed_as_dates(tmp_path):
    data = houses().assign(due=lambda rows: rows.sold + pd.to_timedelta((3 * rows.x).round(), "D"))
    text, tables = printed(tmp_path, data, "due ~ x + sold", report={"sections": "deciles"})
    assert str(data.due.max().date()) in [cell for table in tables for row in table.rows for cell in row]
    assert not re.search(r"16,\d\d\d", text)


@pytest.mark.parametrize(
    ("name", "values", "unit", "expected"),
    [
        ("built", [1872, 1950, 2010], "", "whole"),
        ("time", [1959.25, 1960.5, 1961.75], "", "fractional"),
        ("year", [1066, 1215, 1415], "", "whole"),
        ("years of school", [8, 12, 16], "", ""),
        ("energy", [1800, 1900, 2050], "kcal", ""),
        ("weight", [1613, 2000, 5140], "", ""),
    ],
)
def test_which_columns_are_years(name, values, unit, expected):
    data = sample(30).assign(**{name: np.resize(values, 30)})
    found = analyze(data, f"y ~ `{name}`", variables={name: {"unit": unit}})
    assert found.results.columns[name].years == expected


def test_a_locale_changes_the_report_and_no_other_file(tmp_path):
    def files(name, **report):
        output = {"formats": ["html", "csv"], "observations": "csv"}
        settings = {"variables": DOLLARS, "focus": {"variable": "g", "within": ["z"]}, "split": {}}
        run(tmp_path / name, houses(), "y ~ x + z + g + sold", report=report, output=output, **settings)
        folder = tmp_path / name / "outputs"
        found = {path.name: path.read_text("utf-8") for path in folder.rglob("*.*") if path.name != "manifest.json"}
        return found | {"results.json": re.sub(r'"(time|fingerprint)": ".*"', "", found["results.json"])}

    english, german = files("en"), files("de", locale="de-DE")
    assert [name for name in english if english[name] != german[name]] == ["report.html"]
    page = parse(tmp_path / "de/outputs/report.html")
    assert page.get("lang") == "de-DE"
    assert f"${houses().y.max():,.0f}".replace(",", ".") in as_text(page)


def test_no_digit_is_lost_or_gained_in_a_locale(tmp_path):
    """German swaps the two marks, and nothing else about a number."""
    texts = [
        printed(tmp_path / name, houses(), "y ~ x + z + g + built", report={"locale": name}, split={})[0]
        for name in ("en", "de")
    ]
    english, german = (
        re.findall(r"(?<![\w.,])\d+[.,]\d+(?:[.,]\d+)*\b", text.partition("Statistical methods\n")[0].split("\n", 3)[3])
        for text in texts
    )
    assert len(english) > 300
    assert [own.translate(str.maketrans(".,", ",.")) for own in english] == german


def test_threads_keep_their_own_locales():
    found = [analyze(houses(), "y ~ x", report={"locale": name, "sections": "model"}) for name in ("en", "de", "fr")]

    def text(own):
        [section] = compose(own.results, own._theme.settings).sections
        return [section.lead, *(column.texts for block in section.blocks for column in getattr(block, "columns", ()))]

    alone, interval = list(map(text, found)), sys.getswitchinterval()
    assert alone[0] != alone[1] != alone[2]
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(text, found * 4)) == alone * 4
    finally:
        sys.setswitchinterval(interval)


def test_a_default_run_does_not_import_babel(tmp_path):
    script = "import sys, regreport; regreport.run(sys.argv[1]); assert 'babel' not in sys.modules"
    config = write_config(tmp_path, houses(), "y ~ x + built + sold", variables={"y": {"unit": "$"}}, output=HTML)
    subprocess.run([sys.executable, "-c", script, config], check=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"report": {"locale": "german"}}, "report.locale: 'german' is no locale"),
        ({"report": {"locale": "../en"}}, "is no locale"),
        ({"variables": {"y": {"format": "dollars"}}}, "variables.y.format: It is not a number pattern"),
        ({"variables": {"y": {"format": "#.##0,00"}}}, "with a point for the decimals"),
        ({"variables": {"y": {"format": "{:,.2f}"}}}, "not a number pattern"),
        ({"variables": {"y": {"format": "%.2f"}}}, "not a number pattern"),
        ({"variables": {"y": {"format": "0.0%"}}}, "unit: '%'"),
        ({"variables": {"y": {"format": "¤#,##0"}}}, "own sign"),
        ({"variables": {"y": {"format": "0;0"}}}, "negative"),
    ],
)
def test_a_bad_setting_is_explained(settings, message):
    with pytest.raises(ConfigError, match=re.escape(message)):
        analyze(sample(30), "y ~ x", **settings)
