import pandas as pd
from pytest import approx

from regreport import analyze
from regreport.runs.roster import folder_name
from tests.support import cli, load, run, sample


def test_any_name_gives_a_safe_and_distinct_folder():
    names = ["A", "a", "a/b", "a-b", "../..", "", "CON", "東京", "京都", "x" * 999, "x" * 998]
    folders = [folder_name((name,)) for name in names] + [folder_name(("a", "b"))]
    assert len({folder.lower() for folder in folders}) == len(folders)
    assert all(folder.count("/") == 1 and "." not in folder and len(folder) < 60 for folder in folders)


def test_groups_with_a_time_split_gates_and_one_that_fails(tmp_path):
    data = pd.concat([sample(300), sample(2).assign(g="../tiny")])
    options = {"by": "g", "gates": ["validation.r_squared > 0.5"], "split": {"method": "time", "column": "t"}}
    found = run(tmp_path, data, "y ~ x + z", output={"formats": ["html", "csv"]}, **options)
    assert (list(found), list(found.errors)) == (["a", "b", "c"], ["../tiny"])
    alone = analyze(data[data.g == "b"], "y ~ x + z", split=options["split"])
    assert found["b"].validation.rmse == approx(alone.validation.rmse)
    out = tmp_path / "outputs"
    listed = load(out / "results.json")["groups"]
    assert load(out / listed[2]["folder"] / "results.json")["group"] == {"g": "b"}
    assert "../tiny could not be fitted" in (out / "report.html").read_text("utf-8")
    assert load(out / "manifest.json")["exit_status"] == 3  # its gate is undefined
    assert cli("verify", cwd=tmp_path).returncode == 0

    again = run(tmp_path, data[data.g != "c"][5:], "y ~ x + z", **options)
    assert again["a"].changes is not None
    assert len(list((out / "groups").iterdir())) == 2
