"""New rows are judged by the model from before them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from tests.monitor.nights import START, Nights, changed, series

DATA = series()
WEEK = slice(START, START + 7)
DOWN = changed(DATA, slice(START, START + 20), riders=lambda own: own * 0.6)


@pytest.fixture
def nights(tmp_path, monkeypatch):
    found = Nights(tmp_path, monkeypatch)
    assert found.run(DATA[:START])[0] == 0
    return found


def test_an_ordinary_week_is_scored_by_the_earlier_fit(tmp_path, monkeypatch):
    nights = Nights(tmp_path, monkeypatch, model={"order": "day", "intervals": "classical"})
    nights.run(DATA[:START])
    status, found = nights.run(DATA[: START + 30])
    fit, new = smf.ols("riders ~ temp + sky", DATA[:START]).fit(), DATA[START : START + 30]
    low, high = fit.get_prediction(new).conf_int(obs=True).T
    assert (status, found["alarms"], found["new_rows"], found["data_through"]) == (0, [], 30, new.day.max())
    assert found["bias"] == approx((new.riders - fit.predict(new)).mean())
    assert found["outside"] == ((new.riders < low) | (new.riders > high)).sum()
    assert nights.verify() == []


def test_an_alarm_outlasts_the_refit_and_clears_when_rows_fit_again(nights):
    status, found = nights.run(DOWN[: START + 7])
    assert (status, found["alarms"]) == (3, ["new_rows_off"])
    assert nights.said("new_rows_off").startswith("On average, the 7 new days were about 4")
    sound = found["model_time"]
    assert nights.run(DOWN[: START + 7], late=1)[0] == 3
    for end in (START + 8, START + 20):
        status, found = nights.run(DOWN[:end], output={"keep_runs": 0})
        assert (status, found["model_time"]) == (3, sound)
    assert nights.said("new_rows_off").startswith("On average, the last 20 days")
    assert nights.verify() == []
    status, found = nights.run(DOWN[: START + 21])
    assert (status, found["cleared"]) == (0, True)
    assert [nights.run(DOWN[: START + end])[0] for end in range(22, 30)] == [0] * 8


def test_a_history_in_new_units_does_not_pass_for_ordinary(nights):
    assert nights.run(DATA.assign(riders=DATA.riders / 1000)[: START + 7])[1]["alarms"] == ["new_rows_off"]


def test_mended_rows_clear_it(nights):
    nights.run(DOWN[: START + 7])
    status, found = nights.run(DATA[: START + 7])
    assert (status, found["rewritten"]) == (0, ["riders"])


@pytest.mark.parametrize("model", [{"order": "day"}, {}])
def test_an_accepted_change_is_the_new_normal(tmp_path, monkeypatch, model):
    nights = Nights(tmp_path, monkeypatch, model=model, monitor=True)
    lower = changed(DATA, slice(START, None), riders=lambda own: own - 400)
    assert [nights.run(lower[:end])[0] for end in (START, START + 7)] == [0, 3]
    nights.settings["monitor"] = {"accept": lower.day[START + 7]}
    assert [nights.run(lower[: START + end])[0] for end in (7, 8, 9, 10, 17, 24)] == [0] * 6
    assert nights.run(changed(lower, slice(START + 24, None), riders=lambda own: own - 300)[: START + 31])[0] == 3


def test_one_wild_row_among_ordinary_ones(nights):
    status, found = nights.run(changed(DATA, [START + 2], riders=lambda own: own * 2)[: START + 7])
    assert (status, found["off_kind"]) == (3, "singly")
    assert nights.run(DATA[: START + 8])[0] == 0


def test_a_column_that_goes_blank(nights):
    blank = changed(DATA, WEEK, temp=lambda own: np.nan)
    status, found = nights.run(blank[: START + 2])
    assert (status, found["alarms"], found["new_rows"]) == (3, ["new_rows_missing"], 2)
    assert nights.said("new_rows_missing").startswith("2 of the 2 latest rows are missing temp")
    assert nights.run(blank[: START + 8])[0] == 3
    assert nights.run(blank[: START + 9])[0] == 0


def test_usual_gaps_and_rows_that_lie_ahead_are_no_alarm(tmp_path, monkeypatch):
    nights, gappy = Nights(tmp_path, monkeypatch), changed(DATA, slice(0, None, 5), temp=lambda own: np.nan)
    nights.run(gappy[:START])
    ahead = changed(gappy, slice(START + 7, None), riders=lambda own: np.nan)[: START + 20]
    assert nights.run(ahead, late=-14)[0] == 0


def test_rows_that_the_filter_drops(tmp_path, monkeypatch):
    nights = Nights(tmp_path, monkeypatch, reading={"filter": "riders > 0"}, monitor=True)
    nights.run(DATA[:START])
    assert nights.run(changed(DATA, WEEK, riders=lambda own: 0)[: START + 7])[1]["alarms"] == ["new_rows_missing"]


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"temp": lambda own: own * 1.8 + 32}, "temp has moved from about"),
        ({"temp": lambda own: own / 1000}, "its units may have changed"),
        ({"sky": lambda own: "snow"}, "sky has a new category, “snow”"),
    ],
)
def test_a_predictor_that_shifts_stays_an_alarm(nights, columns, words):
    data = changed(DATA, slice(START, None), **columns)
    for end in (START + 7, START + 14):
        assert "new_rows_shifted" in nights.run(data[:end])[1]["alarms"]
        assert words in nights.said("new_rows_shifted")


def test_stale_data_are_seen_through_if_changed(nights):
    assert nights.run(DATA[:START], if_changed=True, late=2)[0] == 0
    status, found = nights.run(DATA[:START], if_changed=True, late=17)
    assert (status, found["alarms"]) == (3, ["stale_data"])
    assert "27 October 2023, 18 days before this report, and the limit is 3 days" in nights.said("stale_data")
    assert nights.verify() == []


def test_no_growth_is_a_note(nights):
    status, found = nights.run(DATA[:START], late=1)
    assert (status, found["new_rows"]) == (0, 0)
    assert nights.said("no_new_rows")


def test_shuffled_rows_are_not_rewritten_but_lost_ones_are(nights):
    assert not nights.run(DATA[: START + 1].sample(frac=1, random_state=0))[1]["rewritten"]
    assert nights.run(DATA[5 : START + 2])[1]["earlier_rows_change"] == -5


def test_without_the_setting_findings_change_no_status(tmp_path, monkeypatch):
    gate = "findings.new_rows_off == null"
    nights = Nights(tmp_path, monkeypatch, monitor=None, gates=[gate])
    assert nights.run(DATA[:START]) == (0, None)
    status, found = nights.run(DOWN[: START + 7])
    assert (status, found["alarms"]) == (0, ["new_rows_off"])
    assert nights.said("new_rows_off")


def test_a_new_formula_is_no_way_out(nights):
    nights.run(DOWN[: START + 7])
    assert nights.run(DOWN[: START + 8], formula="riders ~ ns(temp, 2) + sky")[0] == 3
    for end in (9, 10):  # the sound model reads `sky`
        status, found = nights.run(DOWN[: START + end], formula="riders ~ temp")
        assert (status, found["alarms"], found["refitted"]) == (3, ["new_rows_off"], True)
    assert not nights.verify()
    assert nights.run(DATA[: START + 11], formula="riders ~ temp")[0] == 0


def test_a_day_that_many_rows_share_counts_as_one(tmp_path, monkeypatch):
    rng = np.random.default_rng(1)
    shops = pd.concat([DATA.assign(riders=DATA.riders + rng.normal(0, 20, len(DATA))) for _ in range(30)])
    nights = Nights(tmp_path, monkeypatch)
    assert [nights.run(shops[shops.index < end])[0] for end in range(START, START + 10)] == [0] * 10


def test_withheld_rows_stay_withheld(tmp_path, monkeypatch):
    nights = Nights(tmp_path, monkeypatch, report={"row_level": False})
    nights.run(DATA[:START])
    status, found = nights.run(DOWN[: START + 1])
    assert (status, found["bias"], found["off"]["bias"], found["latest"]) == (3, None, None, [])
