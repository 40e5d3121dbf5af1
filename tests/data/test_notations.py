"""Ways of writing a quantity, and names and codes that only look like one."""

import re

import numpy as np
import pytest
import yaml

from regreport import RegreportError, analyze
from tests.support import run, sample

DATA = sample(40).assign(x=np.arange(40) * 2 + 20)
WRITTEN = {
    **{form: (form.format, 1) for form in ("{} Kg", "{} sq m", "{} U/L", "${}M", "{}k", '{}"', "CAD {}", "{} zł")},
    "either case": (lambda x: f"{x} {'kg' if x % 3 else 'KG'}", 1),
    "feet and inches": (lambda x: f"{x // 12}'{x % 12}\"", 1),
    "words": (lambda x: f"{x // 60} hours {x % 60} minutes", 60),
    "2h18": (lambda x: f"{x // 60}h{x % 60:02}", 60),
    "minutes alone": (lambda x: f"1h {x - 60}m" if x > 80 else f"{x}m", 60),
}


def slope(data, formula="y ~ x", **settings):
    (_, only) = analyze(data, formula, **settings).coefficients
    return only.estimate


def cycled(*values):
    return DATA.assign(x=np.resize(values, 40))


@pytest.mark.parametrize("name", WRITTEN)
def test_a_quantity_has_one_slope(name):
    write, size = WRITTEN[name]
    assert slope(DATA.assign(x=DATA.x.map(write))) * size == pytest.approx(slope(DATA))


def test_whole_hours():
    hours = [f"{hour % 12 or 12} {'AM' if hour < 12 else 'PM'}" for hour in range(24)]
    assert slope(cycled(*hours)) * 3600 == pytest.approx(slope(cycled(*range(24))))


@pytest.mark.parametrize(
    "names", [("3 Series", "5 Series", "7 Series"), ("5K", "10K", "21K"), ("50-", "55-", "60-"), ("6am", "10am", "2pm")]
)
def test_a_few_names_are_levels(names):
    assert len(analyze(cycled(*names), "y ~ x").coefficients) == 3


def test_answers_listed_in_any_order(tmp_path):
    with pytest.raises(RegreportError, match="lists of answers"):
        run(tmp_path, cycled("1", "2,1", "1,3", "3"), "y ~ x")


@pytest.mark.parametrize("limit", ["2016m1", "2016q1"])
def test_months_as_stata_writes_them(limit):
    data = DATA.assign(t=[f"{2015 + month // 12}m{month % 12 + 1}" for month in range(40)])
    assert analyze(data, "y ~ x", filter=f't < "{limit}"').rows.train == 12


@pytest.mark.parametrize("codes", [[8, 9], [-32768], [-999.25]])
def test_codes_are_named_together(codes):
    with pytest.raises(RegreportError, match=re.escape(f"`variables.x.missing: {codes}`")):
        analyze(cycled(1, 2, 3, 4, 5, *codes), "y ~ x")


@pytest.mark.parametrize("values", [(95, 96, 97), (92, 95, 99), (1, 2, 4, 8)])
def test_years_and_doses_are_no_codes(values):
    assert analyze(cycled(*values), "y ~ x").rows.train == 40


def test_one_line_settles_every_short_code():
    data = cycled("M", "m", "F", "f")
    with pytest.raises(RegreportError) as caught:
        analyze(data, "y ~ x")
    lines = re.findall(r"`variables\.x\.(levels: .*?)`", caught.value.remedy)
    assert [len(analyze(data, "y ~ x", variables={"x": yaml.safe_load(line)}).coefficients) for line in lines] == [2, 4]


def test_each_line_keeps_what_the_last_one_settled():
    data, variable = DATA.assign(x=["ND", "n.d.", -999, *range(37)]), {}
    for _ in range(3):
        with pytest.raises(RegreportError) as caught:
            analyze(data, "y ~ x", variables={"x": variable})
        variable = yaml.safe_load(re.findall(r"`variables\.x\.(missing: .*?)`", caught.value.remedy)[0])
    assert analyze(data, "y ~ x", variables={"x": variable}).rows.train == 37
