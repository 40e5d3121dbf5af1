"""What a wheel holds is listed by hand, because setuptools cannot find `templates/` outside the package."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
LISTED = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]


def test_every_package_is_listed():
    found = {".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / "regreport").rglob("*.py")}
    assert set(LISTED["packages"]) == found | set(LISTED["package-dir"])


def test_every_template_and_data_file_is_listed():
    tops = {"regreport.templates": ROOT / "templates", "regreport": ROOT / "regreport"}
    listed = set()
    for package, patterns in LISTED["package-data"].items():
        folder = tops.get(package, ROOT.joinpath(*package.split(".")))
        listed |= {path for pattern in patterns for path in folder.glob(pattern)}
    files = {path for top in tops.values() for path in top.rglob("[!.]*") if path.is_file()}
    assert {path for path in files if path.suffix not in (".py", ".pyc")} == listed
