"""`regreport init --focus`."""

import re

import pytest
import yaml

import regreport
from regreport.starter import write_starter
from tests.support import cli, sample


@pytest.fixture
def data(tmp_path):
    rows = sample(200).drop(columns=["c", "w"])
    rows = rows.assign(
        site=rows.t % 4 + 1, same=1, note=[f"n{t % 90}" for t in rows.t], **{"dose, mg": rows.t % 3 * 2.5}
    )
    rows.assign(twice=2 * rows.x).drop(columns="t").to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def test_the_config_runs_and_so_do_its_commented_settings(data, tmp_path):
    assert cli("init", data, "--response", "y", "--focus", "Dose, MG", cwd=tmp_path).returncode == 0
    text = (path := tmp_path / "pipeline.yaml").read_text("utf-8")
    tree = yaml.safe_load(text)
    assert (tree["focus"], "split" in text) == ({"variable": "dose, mg"}, False)
    assert tree["model"]["predictors"] == ["dose, mg", "x", "z", "g", "site"]
    assert tree["variables"] == {"dose, mg": {"type": "categorical"}, "site": {"type": "categorical"}}
    path.write_text(re.sub("# (?=randomised|within|baseline)", "", text) + "output: {formats: []}\n", "utf-8")
    found = regreport.run(path)
    assert [mean.level for mean in found.focus.means] == ["0", "2.5", "5"]
    assert (found.baseline.randomised, found.comparison.models[-1].name) == (True, "Crude")


def test_the_focus_outlasts_its_alias_and_settings_are_kept(data, tmp_path):
    given = ["focus.randomised=true", "variables.SITE.label=Clinic"]
    write_starter(data, "y", tmp_path / "own.yaml", given, focus="twice")
    tree = yaml.safe_load((tmp_path / "own.yaml").read_text("utf-8"))
    assert (tree["focus"], "x" in tree["model"]["predictors"]) == ({"variable": "twice", "randomised": "true"}, False)
    assert tree["variables"] == {"SITE": {"type": "categorical", "label": "Clinic"}}


@pytest.mark.parametrize(
    ("focus", "given", "message"),
    [
        ("sitte", [], "Did you mean 'site'"),
        ("Y", [], "y is the response"),
        ("same", [], "same value in every row"),
        ("id", [], "names rows"),
        ("note", [], "limit of 30 levels"),
        ("site", ["data.filter=site == 1"], "--focus"),
        (None, ["focus=g"], "--focus NAME"),
    ],
)
def test_an_unusable_focus_writes_nothing(focus, given, message, data, tmp_path):
    with pytest.raises(regreport.RegreportError, match=message):
        write_starter(data, "y", tmp_path / "own.yaml", given, focus=focus)
    assert not (tmp_path / "own.yaml").exists()


def test_a_later_visit_is_no_covariate(tmp_path):
    sample(100)[["g", "x", "y", "z"]].set_axis(["arm", "week0", "week4", "week12"], axis=1).to_csv(
        path := tmp_path / "data.csv", index=False
    )
    write_starter(path, "week4", tmp_path / "own.yaml", focus="arm")
    assert yaml.safe_load((tmp_path / "own.yaml").read_text("utf-8"))["model"]["predictors"] == ["arm", "week0"]


def test_what_never_changes_within_a_unit_is_left_out_of_a_panel(tmp_path):
    sample(100).assign(size=lambda d: d.c**2)[["c", "size", "x", "y"]].to_csv(path := tmp_path / "d.csv", index=False)
    write_starter(path, "y", tmp_path / "own.yaml", ["model.absorb=c"], focus="x")
    assert "# - size  # the fixed effects absorb it" in (tmp_path / "own.yaml").read_text("utf-8")
