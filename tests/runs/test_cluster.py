import json
import os
import signal

import numpy as np
import pandas as pd
import pypdf
import pytest
from distributed import LocalCluster
from pypdf import PdfReader

import regreport
from regreport import RegreportError, pipeline
from regreport.config.loading import load_config
from tests.data.test_repairs import SETTINGS, gappy
from tests.monitor.nights import changed, series
from tests.support import assert_same, load, sample, write_config


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as started:
        yield started


@pytest.fixture
def parts(tmp_path):
    (folder := tmp_path / "parts").mkdir()
    for index, part in sample(3000).groupby(lambda row: row // 750):
        part.to_csv(folder / f"{index}.csv") if index % 2 else part.to_parquet(folder / f"{index}.parquet")
    return folder


@pytest.mark.parametrize(
    "model",
    [
        {"order": "t", "standard_errors": "hac", "cluster": "c"},
        {"order": "c", "standard_errors": "ewc", "intervals": "calibrated"},
        {"standard_errors": "cr2", "intervals": "calibrated"},
    ],
)
def test_results_equal_local_ones_also_when_a_worker_is_killed(model, cluster, parts, tmp_path):
    options = {"split": {}, "model": model, "reading": {"id": "id"}, "output": {"formats": ["csv"]}}
    config = write_config(tmp_path, parts, "y ~ ns(x, 3) + I(1 / z) * g", **options)
    local, killed = regreport.run(config), []

    def progress(stage):
        if stage == "Summarising":
            killed.append(next(iter(cluster.workers.values())).pid)
            os.kill(killed[0], signal.SIGKILL)

    remote = pipeline.run(load_config(config), None, progress, cluster.scheduler_address, False).made
    assert killed
    assert_same(local.to_dict(), regreport.Analysis(remote, None).to_dict(), 1e-9)


def test_absorbed_effects_and_their_diagnostics_reach_the_workers(cluster, parts, tmp_path):
    model = {"absorb": ["c", "g"], "weights": "w"}
    config = write_config(tmp_path, parts, "y ~ I(x^3) + z", model=model, split={}, compare={"Pooled": "y ~ x"})
    local, remote = regreport.run(config), regreport.run(config, scheduler=cluster.scheduler_address)
    assert remote.box_cox and remote.assumptions.linearity.tests
    assert_same(local.to_dict() | {"changes": None}, remote.to_dict() | {"changes": None})


def test_groups_spread_over_workers(cluster, parts, tmp_path):
    config = write_config(tmp_path, parts, "y ~ x", by="g", output={"formats": ["html"]})
    remote = regreport.run(config, scheduler=cluster.scheduler_address)
    assert len(list((tmp_path / "outputs/groups").glob("*/report.html"))) == 3
    local = regreport.run(config)
    assert_same(local["b"].to_dict(), remote["b"].to_dict())


@pytest.mark.parametrize("by", [[], ["half"]])
def test_incomplete_rows_reach_the_workers(by, cluster, tmp_path):
    data, paths = sample(600), [tmp_path / f"{index}.csv" for index in range(3)]
    data = data.assign(half=data.t % 2, y=data.y.where((data.t < 200) | (data.t % 5 > 0)), cost=2**data.x)
    for index, path in enumerate(paths):
        data[data.t // 200 == index].to_csv(path, index=False)
    config = write_config(tmp_path, paths, focus={"variable": "g", "baseline": "cost"}, by=by)
    local, remote = regreport.run(config), regreport.run(config, scheduler=cluster.scheduler_address)
    local, remote = (local["1"], remote["1"]) if by else (local, remote)
    assert remote.attrition.excluded == sum(arm.lost for arm in remote.dropout) == (40 if by else 80)
    for key in ("baseline", "dropout", "attrition"):
        assert_same(local.to_dict()[key], remote.to_dict()[key])


def test_groups_with_pdfs_on_a_worker_with_several_threads(tmp_path):
    config = write_config(tmp_path, formula="y ~ x", by="g", output={"formats": ["pdf"]})
    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None}
    with LocalCluster(n_workers=1, threads_per_worker=3, processes=True, **options) as threaded:
        regreport.run(config, scheduler=threaded.scheduler_address)
    remote = list((tmp_path / "outputs/groups").glob("*/report.pdf"))
    assert len(remote) == 3
    for path in remote:
        assert f"g: {path.parent.name[0]}" in pypdf.PdfReader(path).pages[0].extract_text()


def test_unsorted_rows_are_refused(cluster, parts, tmp_path):
    with pytest.raises(RegreportError, match="Sort the data first"):
        regreport.run(write_config(tmp_path, parts, model={"order": "w"}), scheduler=cluster.scheduler_address)


def test_imputed_results_equal_local_ones(cluster, tmp_path):
    data = sample(600)
    data.loc[::5, "x"] = None
    for index in range(2):
        data[300 * index :][:300].to_csv(tmp_path / f"{index}.csv", index=False)
    options = {"model": {"impute": 3, "standard_errors": "hc3"}, "focus": "g", "split": {}}
    config = write_config(tmp_path, [tmp_path / "0.csv", tmp_path / "1.csv"], "y ~ x * g + z", **options)
    local = regreport.run(config)
    remote = pipeline.run(load_config(config), None, str, cluster.scheduler_address, False).made
    assert remote.rows.imputed
    assert_same(local.to_dict(), regreport.Analysis(remote, None).to_dict(), 1e-9)


def test_lags_reach_across_the_files_of_different_workers(cluster, parts, tmp_path):
    config = write_config(tmp_path, parts, "y ~ lag(y, 3) + lag(g)", model={"order": "t"})
    local = regreport.run(config)
    assert local.fit.n == 2997
    assert_same(local.to_dict(), regreport.run(config, scheduler=cluster.scheduler_address).to_dict(), 1e-9)


def test_fills_and_pools_are_learned_across_workers(cluster, tmp_path):
    data, paths = gappy(600), [tmp_path / f"{index}.csv" for index in range(3)]
    for index, path in enumerate(paths):
        data[data.t // 200 == index].to_csv(path, index=False)
    config = write_config(tmp_path, paths, "y ~ x + missing(x) + g + k", **SETTINGS)
    local, remote = regreport.run(config), regreport.run(config, scheduler=cluster.scheduler_address)
    assert remote.repairs.filled and remote.repairs.pooled
    assert_same(
        *({key: own.to_dict()[key] for key in ("repairs", "coefficients", "validation")} for own in (local, remote))
    )


def test_groups_on_workers_have_the_locale_and_catalogue_in_their_pdf(cluster, tmp_path):
    (tmp_path / "words.po").write_text('msgid "Intercept"\nmsgstr "Konstante"\n', "utf-8")
    report = {"locale": "de_DE", "wording": "words.po", "sections": "model"}
    data = sample(90).query("g != 'c'")
    config = write_config(tmp_path, data, "y ~ x", by="g", report=report, output={"formats": ["pdf"]})
    found = regreport.run(config, scheduler=cluster.scheduler_address)
    texts = [
        "".join(page.extract_text() for page in PdfReader(path).pages)
        for path in sorted(tmp_path.glob("outputs/groups/*/report.pdf"))
    ]
    for text, group in zip(texts, found.values(), strict=True):
        assert "Konstante" in text
        assert f"{group.results.fit.r_squared:.4f}".replace(".", ",") in text


def publish(folder, data, scheduler, **settings):
    """From three parts. Gives the results, the saved model and the exported rows."""
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{index}.csv" for index in range(3)]
    for path, rows in zip(paths, np.array_split(np.arange(len(data)), 3), strict=True):
        data.iloc[rows].to_csv(path, index=False)
    exported = settings.get("report", {}).get("row_level", True)
    output = {"observations": "parquet" if exported else "none"}
    regreport.run(write_config(folder, paths, output=output, **settings), scheduler=scheduler)
    found = {name: load(folder / "outputs" / f"{name}.json") for name in ("results", "model")}
    rows = pd.read_parquet(folder / "outputs/observations.parquet").to_json(date_format="iso") if exported else "null"
    return found | {"rows": json.loads(rows)}


def varied():
    data, rng = sample(600), np.random.default_rng(1)
    days = pd.date_range("2022-01-01", periods=600)
    conc = 2.0 ** (data.t % 6)
    return data.assign(
        day=days,
        weekly=data.y + 4 * (days.day_of_week > 4),
        skewed=np.exp(data.y / 8).round(3),
        site=rng.choice(["north", "south"], 600),
        wave=data.t % 4,
        holes=data.z.mask(rng.random(600) < 0.15),
        kind=data.g.mask(rng.random(600) < 0.15),
        conc=conc,
        signal=(conc * (1 + 0.03 * rng.normal(size=600))).round(4),
    )


FEATURES = {
    "subgroups and stability": (
        lambda found: found["focus"]["subgroups"] and found["stability"] and found["baseline"],
        {"focus": {"variable": "g", "contrasts": "pairwise", "within": ["site", "z"], "baseline": "holes"}},
    ),
    "a curved focus": (
        lambda found: len(found["focus"]["contrasts"]) == 2,
        {"formula": "y ~ bs(x, knots=[9, 11]) * site + g", "focus": {"variable": "x", "at": [8, 10, 12]}},
    ),
    "compared models with their own rows and errors": (
        lambda found: len({own["n"] for own in found["comparison"]["models"]}) == 2,
        {
            "model": {"hypotheses": ["x = 2", "g[b] = 0, g[c] = 0"]},
            "compare": {"Gaps": "y ~ x + holes", "Within": {"formula": "y ~ x", "absorb": "c", "cluster": "c"}},
        },
    ),
    "cr2 with clusters that cross parts": (
        lambda found: found["fit"]["standard_errors"] == "cr2",
        {"model": {"cluster": "wave", "weights": "w"}},
    ),
    "two-way clusters in a panel with lags": (
        lambda found: found["fit"]["n"] == 450 and found["fit"]["within_r_squared"],
        {
            "formula": "y ~ x + lag(x, 1, by=c)",
            "model": {"absorb": ["c", "wave"], "cluster": ["c", "site"], "order": "wave"},
            "sort": ["wave", "c"],
        },
    ),
    "calendar terms, the last period and a refit": (
        lambda found: found["refit"] and found["rows"]["test"] == 28,
        {
            "formula": "weekly ~ x + weekday(day) + month(day) + season(day, 2) + lag(weekly, 7)",
            "model": {"order": "day"},
            "split": {"last": "28d", "refit": True},
        },
    ),
    "advice on a missed rhythm": (
        lambda found: "weekday" in found["advice"]["formula"],
        {"formula": "weekly ~ x + z", "model": {"order": "day"}},
    ),
    "centiles": (
        lambda found: found["centiles"] and found["model"]["intervals"] == "calibrated",
        {"formula": "skewed ~ ns(x, 3) + site", "centiles": "x"},
    ),
    "standards": (
        lambda found: found["standards"],
        {"formula": "signal ~ conc", "model": {"weights": "1 / conc^2"}},
    ),
    "imputed levels, subgroups and compared models": (
        lambda found: found["rows"]["imputed"] and found["focus"]["subgroups"],
        {
            "formula": "log(y) ~ x + holes + kind + site",
            "model": {"impute": {"m": 2, "auxiliary": "w"}, "cluster": "c"},
            "focus": {"variable": "site", "within": "wave"},
            "compare": {"Crude": "log(y) ~ site"},
        },
    ),
    "withheld rows": (
        lambda found: not found["row_level"],
        {"formula": "y ~ ns(x, 3) + holes + g", "focus": "g", "split": {}, "report": {"row_level": False}},
    ),
}


@pytest.mark.parametrize("name", FEATURES)
def test_each_feature_publishes_what_it_does_locally(name, cluster, tmp_path):
    was_used, settings = FEATURES[name]
    data = varied().sort_values(settings.get("sort", "t"))
    settings = {key: value for key, value in settings.items() if key != "sort"}
    remote = publish(tmp_path / "remote", data, cluster.scheduler_address, **settings)
    assert was_used(remote["results"])
    assert_same(publish(tmp_path / "local", data, None, **settings), remote)


def test_new_rows_are_judged_as_they_are_locally(cluster, tmp_path, monkeypatch):
    data = changed(series(320), slice(310, None), riders=lambda riders: riders + 500, temp=lambda temp: np.nan)
    data = changed(data, slice(316, None), sky=lambda sky: None)
    settings = {"formula": "riders ~ temp + sky", "model": {"order": "day"}, "monitor": True}
    settings["variables"] = {"temp": {"fill": "median"}}
    for rows in (300, 310, 320):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(pd.Timestamp(data.day[rows - 1]).timestamp()) + 86400))
        remote = publish(tmp_path / "remote", data[:rows], cluster.scheduler_address, **settings)
        assert_same(publish(tmp_path / "local", data[:rows], None, **settings), remote)
    found = remote["results"]
    assert found["monitor"]["alarms"][:2] == ["new_rows_off", "new_rows_missing"]
    assert found["monitor"]["filled_columns"] and found["changes"]["previous_model"] and len(found["history"]) == 3


def test_a_group_that_falls_silent_is_noticed_as_it_is_locally(cluster, tmp_path, monkeypatch):
    data = pd.concat([series(120, seed).assign(shop=shop) for seed, shop in enumerate("ab")]).sort_values("day")
    settings = {"formula": "riders ~ temp", "model": {"order": "day"}, "by": "shop", "monitor": True}
    for name, scheduler in (("local", None), ("remote", cluster.scheduler_address)):
        for rows in (data[:220], data[(data.shop == "a") | (data.index < 110)]):
            monkeypatch.setenv("SOURCE_DATE_EPOCH", str(int(pd.Timestamp(rows.day.max()).timestamp()) + 86400))
            regreport.run(write_config(tmp_path / name, rows, **settings), scheduler=scheduler)
    local, remote = (load(tmp_path / name / "outputs/results.json") for name in ("local", "remote"))
    assert [group["alarms"] for group in remote["groups"]] == [[], ["group_silent"]]
    assert_same(local, remote)
