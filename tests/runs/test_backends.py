"""The output folder learns from the back ends which files are ours."""

import json

import openpyxl
import pytest

from regreport import RegreportError, analyze, predict
from regreport.backends.table import BACKENDS, Backend, File
from regreport.runs.manifest import sha256
from tests.support import load, run, sample

CSV = {"formats": ["csv"]}


def toy(declared, written):
    return Backend(names=(declared,), files=lambda material: iter([File(written, lambda path: path.write_text("toy"))]))


def edit_manifest(folder, **changes):
    (folder / "manifest.json").write_text(json.dumps(load(folder / "manifest.json") | changes))


def test_a_new_back_ends_files_are_replaced_archived_and_removed(tmp_path, monkeypatch):
    monkeypatch.setitem(BACKENDS, "csv", toy("figures/*.svg", "figures/a-1.svg"))
    for rows in (50, 60):
        run(tmp_path, sample(rows), output=CSV)
    assert len(list(tmp_path.rglob("a-1.svg"))) == 2
    run(tmp_path, output={"keep_runs": 0})
    assert list(tmp_path.rglob("figures")) == []


def test_a_file_from_another_version_is_left_alone(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(BACKENDS, "csv", toy("report.toy", "report.toy"))
        run(tmp_path, sample(50), output=CSV)
    run(tmp_path, sample(60), output=CSV | {"keep_runs": 0})
    assert load(tmp_path / "outputs/results.json")["fit"]["n"] == 60
    assert (tmp_path / "outputs/report.toy").read_text() == "toy"


def test_a_back_end_must_declare_what_it_writes(tmp_path, monkeypatch):
    monkeypatch.setitem(BACKENDS, "csv", toy("report.toy", "other.toy"))
    with pytest.raises(ValueError, match=r"other\.toy"):
        run(tmp_path, output=CSV)


@pytest.mark.parametrize("name", ["notes.txt", "mine/report.pdf", "tables/mine.csv"])
def test_listing_a_file_does_not_make_it_ours(name, tmp_path):
    out = tmp_path / "outputs"
    run(tmp_path, sample(50))
    for folder in (tmp_path / "elsewhere", out / "mine"):
        folder.mkdir()
    (out / "tables").symlink_to(tmp_path / "elsewhere")
    (out / name).write_text("mine")
    edit_manifest(out, outputs=load(out / "manifest.json")["outputs"] | {name: sha256(out / name)})
    run(tmp_path, sample(60), output={"keep_runs": 0})
    assert (out / name).read_text() == "mine"


@pytest.mark.parametrize("name", ["../report.pdf", "groups/../../report.pdf", "..\\report.pdf", "/report.pdf", "C:x"])
def test_a_manifest_that_points_outside_is_refused(name, tmp_path):
    run(tmp_path)
    edit_manifest(tmp_path / "outputs", outputs={name: ""})
    with pytest.raises(RegreportError, match="did not write it"):
        run(tmp_path)


def test_an_edited_fingerprint_does_not_move_the_archive(tmp_path):
    run(tmp_path)
    edit_manifest(tmp_path / "outputs", fingerprint="/../../../")
    run(tmp_path)
    assert len(list(tmp_path.glob("outputs/runs/0001-*/results.json"))) == 1


def test_a_failed_write_is_explained_in_one_way(tmp_path):
    run(tmp_path)
    said = r"absent.out\.\w+: Cannot write there \(No such file or directory\)\. Check the path"
    with pytest.raises(RegreportError, match=said):
        analyze(sample(), "y ~ x").to_html(tmp_path / "absent/out.html")
    with pytest.raises(RegreportError, match=said):
        predict(tmp_path / "outputs/model.json", sample(), tmp_path / "absent/out.csv")


def test_exports_hold_the_tables_of_sections_that_are_not_printed(tmp_path):
    run(tmp_path, report={"sections": ["summary"]}, output={"formats": ["csv", "xlsx"]})
    assert len((tmp_path / "outputs/tables/coefficients.csv").read_text().splitlines()) == 6
    assert "coefficients" in openpyxl.load_workbook(tmp_path / "outputs/report.xlsx").sheetnames
