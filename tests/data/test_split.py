import numpy as np
import pandas as pd
import pytest

from regreport import RegreportError, analyze
from regreport.data.split import uniform
from tests.support import run, sample


def sides(folder, data, **settings):
    run(folder, data, output={"observations": "parquet"}, **settings)
    return pd.read_parquet(folder / "outputs/observations.parquet").sort_values("row").subset.to_numpy()


@pytest.mark.parametrize(("n", "share", "train"), [(25, 0.5, 13), (30, 0.35, 11), (100, 0.57, 57), (10, 0.9, 9)])
def test_random_takes_the_exact_share_with_half_rounded_up(n, share, train):
    assert analyze(sample(n), "y ~ x", split={"train": share}).rows.train == train


def test_the_hash_is_splitmix64():
    def mix(z):
        z = (z + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    assert mix(0) == 0xE220A8397B1DCDAF  # the generator's published first output
    assert uniform(np.array([5]), 1)[0] == (mix(5 ^ mix(1)) >> 11) / 2**53


def test_stable_keeps_sides_as_data_grows(tmp_path):
    settings = {"split": {"method": "stable"}, "reading": {"id": "id"}}
    early, later = (sides(tmp_path, sample(400)[:n], **settings) for n in (200, 400))
    assert (early == later[:200]).all()
    assert 0.6 < (later == "train").mean() < 0.8


def test_time_holds_out_the_latest_rows_and_keeps_a_date_whole(tmp_path):
    data = sample().sample(frac=1, random_state=0).assign(t=lambda d: d.t // 3)
    trains = sides(tmp_path, data, split={"method": "time", "column": "t"}) == "train"
    assert (data.t[trains].max() < data.t[~trains].min(), trains.sum()) == (True, 141)


@pytest.mark.parametrize("settings", [{"split": {"group": "c"}}, {"split": {}, "model": {"cluster": "c"}}])
def test_groups_stay_together(settings, tmp_path):
    assert pd.Series(sides(tmp_path, sample(), **settings)).groupby(sample().c).nunique().max() == 1


def test_a_separate_test_file(tmp_path):
    sample(50, 1).to_excel(tmp_path / "test.xlsx")
    found = run(tmp_path, sample(), reading={"test_path": "test.xlsx"})
    assert (found.rows.train, found.rows.test) == (200, 50)
    assert found.fit.r_squared == pytest.approx(analyze(sample(), "y ~ x + z + g").fit.r_squared)


def test_a_split_column_must_say_train_or_test():
    with pytest.raises(RegreportError, match="neither `train` nor `test`"):
        analyze(sample(), "y ~ x", split={"method": "column", "column": "g"})


def test_hac_refuses_tied_order():
    with pytest.raises(RegreportError, match="150 rows repeat the c"):
        analyze(sample(), "y ~ x", order="c", standard_errors="hac")


def dated(end, freq="D", n=200):
    return sample(n).assign(day=pd.date_range(end=end, periods=n, freq=freq)).sample(frac=1, random_state=0)


@pytest.mark.parametrize(
    ("end", "freq", "last", "first", "rows"),
    [
        ("2024-03-10", "D", "28d", "2024-02-12", 28),
        ("2024-03-15", "D", "1mo", "2024-02-16", 29),
        ("2024-03-30", "D", "1 month", "2024-03-01", 30),
        ("2024-06-30", "D", "1mo", "2024-06-01", 30),
        ("2025-02-28", "ME", "1y", "2024-03-31", 12),
        ("2024-03-01", "MS", "1.5y", "2022-10-01", 18),
        ("2024-03-08", "B", "2w", "2024-02-26", 10),
        ("2024-03-10", "D", 17, "2024-02-23", 17),
        *((f"2024-03-10 {hour}:00", "h", "7h", f"2024-03-10 {hour - 6}:00", 7) for hour in (16, 17, 18)),
    ],
)
def test_last_holds_out_the_latest_period(end, freq, last, first, rows):
    found = analyze(dated(end, freq), "y ~ x", split={"last": last, "column": "day"})
    assert (found.split.method, found.held_out.first, found.held_out.last) == ("time", first, end)
    assert found.rows.test == rows


def test_the_report_says_what_was_held_out_unless_rows_are_withheld():
    settings = {"order": "day", "split": {"last": "28d"}}
    page = analyze(dated("2024-03-10"), "y ~ x", **settings).to_html()
    assert "The rows from 12 February 2024 to 10 March 2024 were held out." in page
    page = analyze(dated("2024-03-10"), "y ~ x", report={"row_level": False}, **settings).to_html()
    assert ("2024-02-12" in page, "12 February" in page) == (False, False)


def test_a_number_of_last_rows_keeps_tied_places_together():
    found = analyze(sample(), "y ~ x", order="c", split={"last": 11})
    assert found.rows.test == 12
    assert "The rows where c is from 47 to 49 were held out." in found.to_html()


@pytest.mark.parametrize(
    ("split", "said"),
    [
        ({"last": "7d", "column": "day", "train": 0.7}, "remove one of them"),
        ({"last": "7d", "method": "random"}, "remove `method: random`"),
        ({"last": "7d"}, "needs dates in `split.column`"),
        ({"last": "7d", "column": "t"}, "t holds plain numbers"),
        ({"last": "9999y", "column": "day"}, "leaves no training row"),
        ({"last": 200, "column": "day"}, "leaves no training row"),
        ({"last": 0.2}, "must be whole"),
        ({"last": "0d"}, "more than zero"),
        ({"last": "1.5mo"}, "whole months"),
        ({"last": "3m"}, "no length of time"),
    ],
)
def test_a_period_that_cannot_be_held_out(split, said):
    with pytest.raises(RegreportError, match=said):
        analyze(dated("2024-03-10"), "y ~ x", split=split)
