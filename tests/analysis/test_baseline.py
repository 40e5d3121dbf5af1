"""The baseline table, dropout, and included against excluded rows."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from regreport import analyze
from regreport.analysis import standardised, traits
from regreport.config.loading import load_config
from regreport.data import rows as engine
from regreport.data import store
from regreport.data.batch import concatenate
from regreport.runs.job import open_job
from tests.printed.page import as_text, parse, read_table
from tests.support import assert_same, penguins, run, sample, write_config

PRIVATE = {"row_level": False}


def trial(n=300):
    """Arm c loses every third response, and every tenth row lacks z."""
    data = sample(n)
    data = data.assign(cost=np.exp(data.x - 10).round(2), smokes=(data.t % 3 == 0).astype(int), stage=data.t % 4 + 1)
    data.loc[(data.g == "c") & (data.t % 3 == 1), "y"] = np.nan
    data.loc[data.t % 10 == 0, "z"] = np.nan
    data.loc[data.t % 7 == 0, "cost"] = np.nan
    return data


def complete(data):
    return data.dropna(subset=["y", "z", "g"])


def named(table):
    return {item.name: item for item in table.characteristics}


def printed(folder, data, formula="y ~ g + x + z", report=None, **settings):
    """The section's text, and its tables by the first two words of their captions."""
    report = {"sections": ["baseline"]} | (report or {})
    run(folder, data, formula, report=report, output={"formats": ["html", "csv"]}, **settings)
    page = parse(folder / "outputs/report.html")
    return as_text(page), {" ".join(own.caption.split()[2:4]): own for own in map(read_table, page.iter("table"))}


def test_standardised_differences_are_tableones():
    # tableone 0.9.6: TableOne(data, columns, categorical, groupby="island", smd=True).smd_table, each row's largest
    data, focus = penguins(), {"variable": "island", "baseline": ["species", "year"]}
    found = analyze(data, "body_mass_g ~ island + bill_depth_mm + sex", focus=focus)
    differences = [item.standardised_difference for item in found.baseline.characteristics]
    assert differences == approx([1.598335, 0.039689, 2.807458, 0.26657], abs=1e-6)


def test_the_closed_form_is_the_mahalanobis_distance():
    counts = np.random.default_rng(0).integers(1, 50, (2, 5))
    shares = (counts / counts.sum(axis=1, keepdims=True))[:, 1:]
    gap, covariance = shares[0] - shares[1], sum(np.diag(p) - np.outer(p, p) for p in shares) / 2
    assert standardised.of_counts(counts) == approx(np.sqrt(gap @ np.linalg.solve(covariance, gap)))
    assert standardised.of_counts(np.array([[3, 4, 0], [0, 0, 7]])) == np.inf
    assert standardised.of_means(np.array([0.1, 0.1 + 1e-17]), np.array([1e-17, 0])) == 0
    assert standardised.of_means(np.array([1.0, 2.0]), np.zeros(2)) == np.inf


def test_figures_are_those_of_pandas_whatever_the_blocks(monkeypatch):
    data = trial().assign(x=lambda rows: rows.x + 1e9)
    options = {"focus": {"variable": "g", "baseline": ["cost", "smokes", "stage", "id"]}, "weights": "w"}
    found = analyze(data, "y ~ g + x + z", **options)
    items, groups = named(found.baseline), complete(data).groupby("g")
    assert found.baseline.sizes == groups.size().tolist()
    assert [item.kind for item in items.values()] == ["mean", "mean", "median", "levels", "levels", "levels"]
    for place, (_, own) in enumerate([*groups, ("", complete(data))]):
        x, cost, stage = ([*items[name].groups, items[name].overall][place] for name in ("x", "cost", "stage"))
        assert (x.mean - 1e9, x.sd) == approx((own.x.mean() - 1e9, own.x.std()), rel=1e-6)
        assert [cost.q1, cost.median, cost.q3] == approx(own.cost.quantile([0.25, 0.5, 0.75]).tolist())
        assert (cost.missing, stage.counts) == (own.cost.isna().sum(), own.groupby("stage").size().tolist())
    assert (items["id"].levels, items["id"].other_levels) == ([], len(complete(data)))

    monkeypatch.setattr(traits, "LIGHT", 17)
    monkeypatch.setattr(traits, "_VALUES_HELD", 1)
    blocked = analyze(data, "y ~ g + x + z", **options).to_dict()
    for key in ("baseline", "attrition"):
        assert_same(found.to_dict()[key], blocked[key], 1e-5)


def test_a_value_that_the_sample_lacks_is_not_lost(monkeypatch):
    monkeypatch.setattr("regreport.model.study.SAMPLE_ROWS", 100)
    data = sample(3000).assign(flag=lambda rows: np.where(rows.t == 5, 2.5, rows.t % 2))
    [item] = analyze(data, "y ~ g", focus={"variable": "g", "baseline": "flag"}).baseline.characteristics
    assert (item.kind, item.overall.n, item.overall.mean) == ("mean", 3000, approx(data.flag.mean()))


def test_dropout_accounts_for_each_arm():
    data = trial()
    data.loc[[1, 2], "g"] = None
    data.loc[[3, 4], ["g", "y"]] = ["gone", np.nan]
    found, kept = analyze(data, "y ~ g + z", focus="g", filter="t < 250", split={}), data[:250]
    assert [arm.level for arm in found.dropout] == ["a", "b", "c", "gone"]
    for arm in found.dropout:
        own = kept[kept.g == arm.level]
        lacking = {"y": own.y.isna().sum(), "z": (own.z.isna() & own.y.notna()).sum()}
        assert (arm.rows, arm.lost, arm.analysed + arm.held_out) == (
            len(own),
            sum(lacking.values()),
            len(complete(own)),
        )
        assert arm.missing == {name: rows for name, rows in lacking.items() if rows}
    assert [arm.analysed for arm in found.dropout] == [*found.baseline.sizes, 0]
    assert sum(found.baseline.sizes) == found.rows.train
    assert found.attrition.excluded == 250 - len(complete(kept))


def test_dropout_of_a_numeric_focus():
    data = trial()
    lost = data.y.isna().groupby(data.smokes).sum()
    found = analyze(data, "y ~ smokes + x", focus="smokes")
    assert [(arm.level, arm.lost) for arm in found.dropout] == [("0", lost[0]), ("1", lost[1])]
    assert analyze(data, "y ~ smokes + x", focus="x").dropout is None


@pytest.mark.parametrize(("lost", "shown"), [(10, False), (11, True)])
def test_excluded_rows_are_shown_past_five_percent_without_a_focus(lost, shown):
    data = sample(240)
    data.loc[: lost - 1, "y"] = data.loc[230:, "y"] = np.nan
    found = analyze(data, "y ~ x + g", filter="t < 200")
    assert (found.baseline, found.dropout, found.attrition is not None) == (None, None, shown)
    if shown:
        x, inside, outside = named(found.attrition)["x"], data.x[lost:200], data.x[:lost]
        assert [group.mean for group in x.groups] == approx([inside.mean(), outside.mean()])
        expected = abs(inside.mean() - outside.mean()) / np.sqrt((inside.var() + outside.var()) / 2)
        assert x.standardised_difference == approx(expected)


def test_incomplete_rows_are_kept_whole_across_files_and_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MEMORY_BYTES", 0)
    data, paths = trial(), [tmp_path / "a.csv", tmp_path / "b.csv"]
    data[:100].to_csv(paths[0], index=False)
    data[100:].to_csv(paths[1], index=False)
    with open_job(load_config(write_config(tmp_path, paths, reading={"id": "id", "filter": "x > 8"}))) as job:
        kept = concatenate(job.scan().incomplete.reduce(lambda batch: [batch], engine.LIGHT))
    expected = data.drop(complete(data).index).query("x > 8")
    assert (kept.row.tolist(), kept.names()) == ((expected.index + 1).tolist(), expected.id.tolist())
    assert kept.numbers["z"] == approx(expected.z.to_numpy(), nan_ok=True)


def test_each_group_of_by_has_its_own_losses(tmp_path):
    data = trial()
    for name, found in run(tmp_path, data, "y ~ g + z", focus="g", by="smokes").items():
        own = data[data.smokes == int(name)]
        assert [arm.lost for arm in found.dropout] == (own.y + own.z).isna().groupby(own.g).sum().tolist()
        assert found.attrition.excluded == len(own) - len(complete(own))


@pytest.mark.parametrize(
    "dose", [np.arange(200) * 0.37, np.maximum(np.arange(200) - 170, 0), np.minimum(np.arange(200), 20)]
)
def test_a_continuous_focus_is_cut_where_the_heads_say(dose, tmp_path):
    _, tables = printed(tmp_path, sample().assign(dose=dose), "y ~ dose + x", focus="dose")
    heads = [head.replace(")", "").split() for head in tables["Characteristics of"].heads[2:-1]]
    cuts = [-np.inf, *(float(words[words.index("to") + 1]) for words in heads[:-1]), np.inf]
    sizes = [int(words[-1]) for words in heads]
    assert sizes == pd.Series(pd.cut(dose, cuts)).value_counts(sort=False).tolist()
    assert (len(sizes), min(sizes) > 0) == (3 if dose[1] % 1 else 2, True)


def test_what_is_printed_and_exported(tmp_path):
    data = trial().assign(day=lambda rows: pd.Timestamp("2020-01-01") + pd.to_timedelta(rows.t, "D"))
    data["site"] = [f"s{t % 3 if t < 200 else t % 40}" for t in data.t]
    focus = {"variable": "g", "randomised": True, "baseline": ["cost", "smokes", "day", "site", "id"]}
    text, tables = printed(
        tmp_path, data, focus=focus, reading={"id": "id"}, variables={"x": {"label": "Age", "unit": "y"}}
    )
    table, arm = tables["Characteristics of"], data.query("g == 'b'")
    cells = {row[0]: row[table.heads.index(f"g / b (n = {len(arm)})")] for row in table.rows}
    assert cells["Age (y), mean (SD)"] == f"{arm.x.mean():.1f} ({arm.x.std():.1f})"
    assert cells["cost, median (Q1, Q3)"] == "{:.1f} ({:.1f}, {:.1f})".format(*arm.cost.quantile([0.5, 0.25, 0.75]))
    assert cells["Missing"] == str(arm.cost.isna().sum())
    assert cells["smokes, n (%)"] == f"{arm.smokes.sum()} ({arm.smokes.mean():.0%})"
    assert cells["day, median"] == str(arm.day.median().date())
    assert (len(table.rows), f"id, {data.g.count()} levels" in cells) == (18, True)

    own = data[data.g == "c"]
    lost, no_y = len(own) - len(complete(own)), own.y.isna().sum()
    assert dict(zip(tables["Rows excluded"].heads, tables["Rows excluded"].rows[2], strict=True)) == {
        "g": "c",
        "Rows": str(len(own)),
        "Missing / y": str(no_y),
        "Missing / z": str(lost - no_y),
        "Excluded / Rows": str(lost),
        "Excluded / Share": f"{lost / len(own):.1%}",
        "Analysed": str(len(own) - lost),
    }
    assert f"to {lost / len(own):.1%} where it is “c”" in text
    assert "The excluded and included rows differ most in g," in text

    exported = pd.read_csv(tmp_path / "outputs/tables/baseline.csv").set_index("variable")
    assert exported.loc["Age", ["g=b", "g=b sd"]].tolist() == approx([arm.x.mean(), arm.x.std()])
    assert exported.loc["smokes", ["g=b", "g=b share"]].tolist() == approx([arm.smokes.sum(), arm.smokes.mean()])


@pytest.mark.parametrize("randomised", [True, False])
def test_a_trial_of_ten_rows_shows_that_none_was_lost(randomised, tmp_path):
    text, tables = printed(tmp_path, sample(10), "log(y) ~ g + x", focus={"variable": "g", "randomised": randomised})
    assert ("No group lost any rows" in text, "Rows excluded" in tables) == (randomised, randomised)
    assert ("randomised, any imbalance is due to chance." in text) == randomised


@pytest.mark.parametrize(("shift", "by_chance"), [(0.5, True), (3, False)])
def test_a_difference_of_few_rows_is_put_down_to_chance_unless_it_is_large(shift, by_chance, tmp_path):
    data = sample(100).assign(x=lambda rows: rows.t % 2 * 2.0 + rows.t / 1e3 + shift * (rows.t < 8))
    text, _ = printed(tmp_path, data.assign(y=data.y.where(data.t >= 8)), "y ~ x")
    assert "Of 100 rows, 8 (8.0%) were excluded" in text
    assert ("arise by chance" in text) == by_chance


def test_without_rows_no_small_group_shows_or_can_be_solved_for(tmp_path):
    data = sample(120).assign(g=["a", "b"] * 60, cost=lambda rows: np.exp(rows.x - 10))
    data["kind"] = ["Zebedee"] * 2 + ["few"] * 12 + ["some"] * 40 + ["most"] * 66
    data["rare"] = data.x.where((data.g == "a") | (data.t < 4))
    data.loc[119, ["g", "y"]] = ["Zebedee", np.nan]
    focus = {"variable": "g", "baseline": ["kind", "rare", "cost"]}
    found = analyze(data, "y ~ g", focus=focus, report=PRIVATE)
    kind, rare, cost = found.baseline.characteristics
    assert (kind.levels, kind.other_levels, kind.groups[0].counts) == (["most", "some"], 2, [33, 20])
    assert np.isnan([*(own.mean for own in (*rare.groups, rare.overall)), rare.standardised_difference]).all()
    assert (np.isnan(cost.overall.median), cost.groups[0].mean) == (True, approx(data.cost[::2].mean()))
    text, _ = printed(tmp_path, data, "y ~ g", PRIVATE, focus=focus)
    assert ("Zebedee" in text + str(found.to_dict()), "cost, mean (SD)" in text, "withheld" in text) == (
        False,
        True,
        True,
    )
