import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from pytest import approx

import regreport
from regreport import RegreportError
from regreport.results.stored import FORMAT
from tests.support import TEXTBOOK, assert_same, cli, load, run, sample

LIMITS = ["fitted", "ci_low", "ci_high", "pi_low", "pi_high"]
STORED = Path(__file__).with_name("format1")


def test_a_reloaded_model_gives_the_reports_predictions(tmp_path):
    data = sample().assign(g=lambda d: d.g.map({"a": 1, "b": 2, "c": 3}))
    options = {"split": {}, "model": {"weights": "w", "cluster": "c"}, "output": {"observations": "csv"}}
    variables = {"g": {"levels": {1: "one", 2: "two"}}}
    run(tmp_path, data, "log(y) ~ ns(x, 3) + poly(z, 2) + scale(t) * g", variables=variables, **options)
    data.rename(columns=str.upper).to_csv(tmp_path / "new.csv", sep=";", decimal=",")
    assert cli("predict", "outputs/model.json", "new.csv", "--output", "scored.csv", cwd=tmp_path).returncode == 0
    scored, reported = pd.read_csv(tmp_path / "scored.csv"), pd.read_csv(tmp_path / "outputs/observations.csv")
    assert scored[[*LIMITS, "pi_low_original"]].to_numpy() == approx(
        reported[[*LIMITS, "pi_low_original"]].to_numpy(), rel=1e-12
    )


def test_every_row_comes_back_with_a_reason_where_there_is_no_prediction(tmp_path):
    run(tmp_path, sample(), "y ~ log(x) + g", model={"weights": "w"})
    new = pd.DataFrame({"x": [9, np.nan, -1, 9, 9], "g": [*"aaaqa"], "w": [1, 1, 1, 1, np.nan]})
    scored = regreport.predict(tmp_path / "outputs/model.json", new)
    reasons = ["", "x is missing", "log(x) is undefined", "g has a new level", "no weight, so no prediction interval"]
    assert (list(scored.reason), list(scored.fitted.notna())) == (reasons, [True, False, False, False, True])
    with pytest.raises(RegreportError, match="replace"):
        regreport.predict(tmp_path / "outputs/model.json", tmp_path / "data.csv", tmp_path / "data.csv")


def test_files_of_format_1_still_open(tmp_path):
    folder = shutil.copytree(STORED, tmp_path / "stored")
    stored = load(folder / "published/results.json")
    row = stored["deciles"]["test"]["high"]["rows"][0]
    scored = regreport.predict(folder / "published/model.json", pd.DataFrame([row["predictors"]]))
    assert list(scored.loc[0, LIMITS[:3]]) == approx([row[name] for name in LIMITS[:3]])
    config = yaml.safe_load((folder / "pipeline.yaml").read_text())
    (folder / "pipeline.yaml").write_text(yaml.safe_dump(config | {"model": config["model"] | TEXTBOOK}))
    found = regreport.run(folder / "pipeline.yaml")
    for ours, theirs in zip(found.to_dict()["coefficients"], stored["coefficients"], strict=True):
        assert_same({key: ours[key] for key in theirs}, theirs)
    with (folder / "data.csv").open("a") as file:
        file.write("9,2,a,36,new,1,99,99\n")
    assert [point.n for point in regreport.run(folder / "pipeline.yaml").changes.history][:2] == [35, 42]


@pytest.mark.parametrize("name", ["model.json", "manifest.json"])
def test_a_newer_format_is_refused(name, tmp_path):
    run(tmp_path)
    path = tmp_path / "outputs" / name
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"format": FORMAT + 1}))
    command = ("predict", path, "data.csv", "--output", "o.csv") if name == "model.json" else ("run",)
    done = cli(*command, cwd=tmp_path)
    assert (done.returncode, "Upgrade regreport" in done.stderr) == (2, True)
