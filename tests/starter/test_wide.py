"""What `init` makes of gaps, rare levels, codes, leaks and many columns."""

import numpy as np
import pandas as pd
import pytest
import yaml

import regreport
from regreport.starter import write_starter


def houses(n=600, seed=0):
    random = np.random.default_rng(seed)
    has_garage = random.random(n) < 0.6
    frame = pd.DataFrame(
        {
            "sale_id": np.arange(n) + 1000,
            "area": random.uniform(50, 200, n).round(1),
            "front": random.uniform(5, 30, n).round(1),
            "zone_code": random.choice([20, 60, 90], n),
            "rooms": random.integers(1, 6, n),
            "roof": ["straw"] * 3 + random.choice(["tile", "slate"], n - 3).tolist(),
            "garage": np.where(has_garage, random.choice(["built in", "apart"], n), None),
            "door": np.where(has_garage, random.choice(["wood", "steel"], n), None),
            "street": ["gravel"] * 4 + ["paved"] * (n - 4),
        }
    )
    y = 300 + frame.area + 3 * frame.front + 40 * has_garage + 30 * (frame.zone_code == 60) + random.normal(0, 15, n)
    return frame.assign(y=y.round(), front=frame.front.mask(random.random(n) < 0.2))


def started(folder, frame, *given, focus=None):
    frame.to_csv(folder / "data.csv", index=False)
    write_starter(folder / "data.csv", "y", folder / "pipeline.yaml", ["output.formats=[]", *given], focus)
    text = (folder / "pipeline.yaml").read_text("utf-8")
    return text, yaml.safe_load(text)


def test_no_row_is_lost_and_every_new_row_is_scored(tmp_path):
    text, config = started(tmp_path, houses())
    assert config["variables"] == {
        "front": {"fill": "median"},
        "zone_code": {"type": "categorical"},
        "garage": {"fill": "(none)"},
        "door": {"fill": "mode"},
    }
    assert (config["data"]["id"], config["model"]["pool_below"]) == ("sale_id", 10)
    assert "# - street  # nearly constant" in text
    found = regreport.run(tmp_path / "pipeline.yaml")
    assert found.rows.train + found.rows.test == 600
    assert found.predict(houses(seed=1).assign(roof="copper")).fitted.notna().all()


def test_a_focus_has_nothing_filled_or_pooled(tmp_path):
    text, _ = started(tmp_path, houses(), focus="area")
    assert "fill" not in text
    assert "pool_below" not in text


@pytest.mark.parametrize(
    ("made", "gone", "why"),
    [
        ({"log_y": lambda d: np.log(d.y)}, ["log_y"], "it is the log of y"),
        ({"land": lambda d: d.y - d.area}, ["area", "land"], "y is a sum, difference or mean of area and land"),
        ({"per_m2": lambda d: (d.y / d.area).round(2)}, ["per_m2"], "y is a product or ratio of area and per_m2"),
        ({"CostPerM2": lambda d: (d.y / d.area).round(2)}, ["CostPerM2"], "y is a product or ratio of area and"),
        ({"SoldPct": lambda d: (100 * d.y / d.area).round(1)}, ["SoldPct"], "y is a product or ratio of area and"),
    ],
)
def test_what_gives_the_response_away_is_left_out(tmp_path, made, gone, why):
    frame = houses(40)[["rooms", "area", "y"]].assign(**made)
    text, config = started(tmp_path, frame)
    assert config["model"]["predictors"] == [name for name in frame if name not in ("y", *gone)]
    assert all(f"# - {name}  # gives the response away: {why}" in text for name in gone)


def test_a_wide_table_starts_from_the_columns_that_predict(tmp_path):
    noise = pd.DataFrame(np.random.default_rng(3).normal(size=(600, 30)).round(2)).add_prefix("v")
    text, config = started(tmp_path, noise.join(houses()), "variables.v7.label=Wanted")
    chosen = set(config["model"]["predictors"])
    assert chosen >= {"area", "front", "zone_code", "v7"}
    assert chosen & {"garage", "door"}
    assert len(chosen) <= 9
    assert text.count("# adds little to the others") >= 27
    assert config["split"] == {"train": 0.7, "refit": True}


def test_a_wide_model_prints_part_of_its_long_tables(tmp_path):
    frame = houses()[["area", "y"]].assign(street=[f"s{row % 60}" for row in range(600)])
    frame.to_csv(tmp_path / "data.csv", index=False)
    config = {"data": {"path": "data.csv"}, "model": {"formula": "y ~ ."}, "output": {"formats": ["html"]}}
    (tmp_path / "pipeline.yaml").write_text(yaml.safe_dump(config), "utf-8")
    regreport.run(tmp_path / "pipeline.yaml")
    assert "The exported table levels has 40 more rows." in (tmp_path / "outputs/report.html").read_text("utf-8")
