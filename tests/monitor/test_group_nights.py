import re

import numpy as np
import pandas as pd
import pytest

from regreport.runs.roster import folder_name
from regreport.runs.silence import longest_ordinary
from tests.monitor.nights import START, Nights, changed, series
from tests.support import cli, load, write_config

SITES = {name: series(seed=seed).assign(site=name) for seed, name in enumerate(["east", "north", "<b>west"])}


def sites(days, **own):
    """A row a day for each site. A keyword gives a site's own rows."""
    parts = [own.get(name, data[:days]) for name, data in SITES.items()] + [own[k] for k in own if k not in SITES]
    return pd.concat(parts).sort_values("day", kind="stable")


@pytest.fixture
def nights(tmp_path, monkeypatch):
    nights = Nights(tmp_path, monkeypatch, by="site", monitor={"max_age": "30d"}, output={"formats": ["html"]})
    assert nights.run(sites(START), output={})[0] == 0
    return nights


def listed(nights):
    return {group["name"]: group for group in nights.results["groups"]}


def alarms(nights):
    return {name: group["alarms"] for name, group in listed(nights).items() if group["alarms"]}


def page(nights):
    return (nights.folder / "outputs" / "report.html").read_text("utf-8")


def test_the_overview_opens_with_the_group_in_alarm(nights):
    down = changed(SITES["north"][: START + 7], slice(START, None), riders=lambda riders: riders * 0.6)
    assert nights.run(sites(START + 7, north=down), gates=["fit.n > 10"], split={"last": 50})[0] == 3
    assert alarms(nights) == {"north": ["new_rows_off"]}
    assert listed(nights)["east"]["monitor"]["new_rows"] == 7
    html = page(nights)
    assert re.search('class="question">(.*?)<', html)[1] == "1 of 3 groups has an alarm: north."
    assert re.search(r"<b>north.</b> On average, the 7 new days were about \d\d% below forecast", html)
    rows = re.findall(r'<tr [^>]*><td class="t"><a class="report" href="([^"]+)">(.*?)</tr>', html)
    surprises = {group["folder"] + "/report.html": group["monitor"]["surprise"] for group in listed(nights).values()}
    assert [link for link, _ in rows] == sorted(surprises, key=surprises.get, reverse=True) * 2
    assert all((nights.folder / "outputs" / link).is_file() for link, _ in rows)
    assert ["Passed" in cells for _, cells in rows[3:]] == [False, True, True]
    assert "On the test rows, the share of variation explained (R²)" in html
    assert "<b>west" not in html


def test_a_group_that_vanishes_alarms_until_it_is_back_with_its_watch(nights):
    for days in (START + 1, START + 2):
        assert nights.run(sites(days, north=SITES["north"][:0]))[0] == 3
        assert alarms(nights) == {"north": ["group_gone"]}
    assert "before, but has had no rows since the report of 29 October 2023.</li>" in page(nights)
    assert not nights.verify()
    assert nights.run(sites(START + 3))[0] == 0
    assert "No group has an alarm. New rows were as expected in 3 of 3 groups." in page(nights)
    assert listed(nights)["north"]["monitor"]["new_rows"] == 3
    assert load(nights.folder / "outputs" / folder_name(("north",)) / "results.json")["changes"]


def test_a_closed_group_can_be_accepted_and_a_new_one_is_noted(nights):
    none = SITES["north"][:0]
    assert nights.run(sites(START + 1, north=none), output={})[0] == 3
    data = sites(START + 2, north=none, south=series(START + 2, 9).assign(site="south"))
    assert nights.run(data, monitor={"accept": "2023-10-29"})[0] == 0
    assert "The group south is new since the previous report." in page(nights)
    assert "north" not in page(nights)


@pytest.mark.parametrize("row_level", [True, False])
def test_a_group_that_can_no_longer_be_fitted(tmp_path, monkeypatch, row_level):
    nights = Nights(tmp_path, monkeypatch, by="site", report={"row_level": row_level})
    tiny = series(2).assign(site="tiny")
    assert nights.run(sites(START, tiny=tiny))[0] == 0
    assert nights.run(sites(START + 1, north=SITES["north"][:2], tiny=tiny))[0] == 3
    assert alarms(nights) == {"north": ["group_unfitted"]}
    assert ("tiny" in (tmp_path / "outputs" / "model.json").read_text("utf-8")) == row_level
    assert nights.run(sites(START + 2))[0] == 0
    assert listed(nights)["north"]["monitor"]["new_rows"] == 2


def test_a_silent_group_alarms_through_a_night_without_growth(nights):
    assert nights.run(sites(START), late=1, output={})[0] == 0
    data = sites(START + 1, north=SITES["north"][:START])
    for late in (1, 2):
        assert nights.run(data, late=late, output={})[0] == 3
        assert alarms(nights) == {"north": ["group_silent"]}
    assert not nights.verify()
    assert nights.run(sites(START + 2), late=2, output={})[0] == 0


def test_groups_that_are_sparse_or_long_finished_are_not_missed(tmp_path, monkeypatch):
    nights = Nights(tmp_path, monkeypatch, by="site", monitor={"max_age": "999d"})
    own = {"north": SITES["north"][:START:7], "east": SITES["east"][:100]}
    assert [nights.run(sites(days, **own))[0] for days in (START, START + 1)] == [0, 0]
    assert nights.run(sites(START + 3, **own))[0] == 3  # its weekly row is late
    assert alarms(nights) == {"north": ["group_silent"]}


def test_without_monitor_a_lost_group_changes_no_exit_status(tmp_path, monkeypatch):
    nights = Nights(tmp_path, monkeypatch, by="site", monitor=None, gates=["fit.n > 10"])
    nights.run(sites(START))
    assert nights.run(sites(START + 1, north=SITES["north"][:0]))[0] == 0
    assert alarms(nights) == {"north": ["group_gone"]}


def test_a_group_that_a_new_filter_removes_is_not_missed(nights):
    assert nights.run(sites(START + 1), reading={"filter": "site != 'north'"}, output={})[0] == 0


@pytest.mark.parametrize("rate", [0.05, 0.5, 0.97])
def test_rows_that_arrive_at_random_are_seldom_overdue(rate):
    rng, groups = np.random.default_rng(0), 100
    limits = np.array([longest_ordinary(rng.geometric(rate, 200) - 1, groups) for _ in range(300)])
    assert groups * np.mean((1 - rate) ** (np.floor(limits) + 1)) < 0.1


def test_the_command_tells_a_groups_alarm_once(nights):
    down = changed(SITES["north"][: START + 7], slice(START, None), riders=lambda riders: riders * 0.6)
    write_config(nights.folder, sites(START + 7, north=down), **nights.settings | {"output": {"formats": []}})
    done = cli("run", cwd=nights.folder)
    assert (done.returncode, (done.stdout + done.stderr).count("Alarm in north:")) == (3, 1)
