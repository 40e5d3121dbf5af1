"""Page 1 and the exit status, night after night."""

import html
import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import regreport
from regreport.results.history import PastRun, thinned
from tests.monitor.nights import START, Nights, changed, series
from tests.support import cli

QUIET = "no notable changes"


class Mornings(Nights):
    def __init__(self, folder, monkeypatch, **settings):
        given = {"output": {"formats": ["html"], "keep_runs": 0}, "report": {"sections": ["summary", "changes"]}}
        super().__init__(folder, monkeypatch, **given | settings)

    def read(self, data, **settings):
        """The exit status, and the words of page 1. `text` has those of the whole report."""
        status, _ = self.run(data, **settings)
        page = (self.folder / "outputs/report.html").read_text("utf-8").split("<main>")[1].split("<script>")[0]
        first, self.text = (
            " ".join(html.unescape(re.sub("<[^>]+>", " ", part)).split())
            for part in (re.split("<nav|<section id", page)[0], page)
        )
        return status, first


def test_a_week_of_nights(tmp_path, monkeypatch):
    nights, data = Mornings(tmp_path, monkeypatch), series()

    def night(rows, status, *words, **settings):
        found, page = nights.read(rows, **settings)
        assert (found, "Alarm" in page, [own for own in words if own not in page]) == (status, status == 3, []), page
        assert not (status and (QUIET in nights.text or "as expected" in page))

    night(data[:START], 0, "The data run to 27 October 2023, 1 day before this report.", "This is the first report")
    night(data[:301], 0, "The new day is as expected.", "model, fitted on 28 October 2023", "2023-10-28 yes")
    assert QUIET in nights.text
    assert "The model in brief How does riders vary" in nights.text
    night(data[:301], 0, "There are no new rows since the report of 29 October 2023.", late=1)
    night(data[:301], 3, "The data are out of date", "18 days before", "newer data have not", late=17, if_changed=True)
    night(data[:320], 0, "The 19 new days are as expected.", "alarm has cleared")

    low = changed(data, slice(320, 328), riders=lambda y: 0.6 * y)
    night(low[:327], 3, "On average, the 7 new days were about 39% below forecast.", "accept: 2023-11-23")
    night(low[:328], 3, "below forecast", "model of 17 November 2023, the last one fitted before the alarm")
    night(data[:329], 0, "as expected", "alarm has cleared", "Earlier rows have changed")
    assert QUIET not in nights.text

    night(changed(data, slice(329, 332), temp=lambda x: np.nan * x)[:332], 3, "3 of the 3 latest rows are missing")
    night(data[:333], 0, "The 4 new days are as expected.")
    night(changed(data, slice(333, 340), temp=lambda x: 100 * x)[:340], 3, "its units may have changed")
    night(data[:341], 0, "as expected")
    night(changed(data, slice(341, 343), sky=lambda _: "snow")[:343], 3, "sky has a new category, “snow”")
    assert [own["alarmed"] for own in nights.results["history"]] == [bool(int(own)) for own in "0001011010101"]
    assert nights.verify() == []


def test_the_printed_accept_line_ends_the_alarm_that_the_command_line_reports(tmp_path, monkeypatch):
    nights, data = Mornings(tmp_path, monkeypatch), changed(series(), slice(START, None), riders=lambda y: 0.6 * y)
    nights.run(data[:START], output={"formats": []})
    day = re.search(r"accept: (\S+)", nights.read(data[:307])[1])[1]
    data[:308].to_csv(tmp_path / "data.csv", index=False)
    done = cli("run", "--log-format", "json", cwd=tmp_path)
    [alarm] = [own for own in map(json.loads, done.stdout.splitlines()) if own["event"] == "alarm"]
    assert (done.returncode, alarm["level"], alarm["code"]) == (3, "error", "new_rows_off")
    assert regreport.run(tmp_path / "pipeline.yaml").alarmed
    status, page = nights.read(data[:310], monitor={"accept": day})
    assert (status, "as expected" in page) == (0, True)


@pytest.mark.parametrize(
    ("settings", "status", "on_page_1", "later"),
    [
        ({"monitor": None}, 0, "Caution. On average, the 7 new days", "Actual and forecast"),
        ({"report": {"sections": ["methods"]}}, 3, "Alarm. On average, the 7 new days", "Before the model was"),
        ({"report": {"sections": ["summary", "changes"], "row_level": False}}, 3, "rows are withheld", "2 runs"),
        ({"focus": "temp"}, 3, "Actual and forecast", "The effect in brief"),
        ({"formula": "log(riders) ~ temp + sky"}, 3, "% below forecast", "2 runs since"),
    ],
)
def test_an_alarm_reaches_page_1(settings, status, on_page_1, later, tmp_path, monkeypatch):
    nights, data = Mornings(tmp_path, monkeypatch, **settings), series()
    nights.run(data[:START], output={"formats": []})
    found, page = nights.read(changed(data, slice(START, None), riders=lambda y: 0.6 * y)[:307])
    assert (found, on_page_1 in page, later in nights.text, QUIET in nights.text) == (status, True, True, False), page


def test_without_an_alarm_the_focus_keeps_page_1_and_history_outlasts_the_formula(tmp_path, monkeypatch):
    nights, data = Mornings(tmp_path, monkeypatch, focus="temp", formula="riders ~ temp"), series()
    nights.run(data[:START], output={"formats": []})
    _, page = nights.read(data[:302], formula="riders ~ temp + sky")
    assert ("between temp and riders?" in page, "The 2 new days are as expected." in page) == (True, True)
    assert "marks a change of model" in nights.text
    slope = np.polyfit(data.temp[:START], data.riders[:START], 1)[0]
    assert nights.results["history"][0]["effects"][0]["estimate"] == pytest.approx(slope)


def test_a_short_past_is_not_called_as_expected(tmp_path, monkeypatch):
    nights, data = Mornings(tmp_path, monkeypatch, formula="riders ~ temp"), series()
    nights.run(data[:7], output={"formats": []})
    assert "could not be checked, because there is too little history" in nights.read(data[:10])[1]
    assert "The number of rows used went from 7 to 10." in nights.text


def test_a_thousand_runs_are_thinned_evenly():
    days, kept = pd.date_range("2020-01-01", periods=1000, tz="UTC"), []
    for at, day in enumerate(days):
        kept = thinned([*kept, replace(PastRun(time=day.isoformat(), model="a" if at < 333 else "b"), rows=at)])
    places = [own.rows for own in kept]
    assert (len(kept), places[0], places[-60:], 333 in places) == (120, 0, list(range(940, 1000)), True)
    assert np.diff(places).max() < 40
