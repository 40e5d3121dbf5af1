"""Archival and tagged PDFs, judged by veraPDF."""

import json
import os
import shutil
import subprocess

import pytest
from PIL import Image

from regreport.backends.table import start_pdf
from tests.report.purposes import material_of

pytestmark = pytest.mark.external

FLAVOURS = {"archival": "3b", "tagged": "ua1"}
NOTES = """#### A deep heading

See [the **full** `protocol`](https://example.org/protocol), [![A map](map.png)](https://example.org) and ![](map.png).

| Site | Rows |
|---|---|
| North | 3 |

1. One
   - Within it

> Quoted
"""
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="60" height="30"><circle cx="15" cy="15" r="9"/></svg>'


def broken_rules(paths, flavour):
    if not (verapdf := shutil.which(os.environ.get("REGREPORT_TEST_VERAPDF", "verapdf"))):
        pytest.fail("veraPDF is not installed; see docs/testing.md", pytrace=False)
    command = [verapdf, "--format", "json", "--flavour", flavour, *paths]
    jobs = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["report"]["jobs"]
    assert len(jobs) == len(paths)
    return [
        (job["itemDetails"]["name"], rule["clause"], rule["description"], rule["checks"][0]["context"])
        for job in jobs
        for result in job["validationResult"]
        for rule in result["details"]["ruleSummaries"]
    ]


@pytest.mark.parametrize("variant", FLAVOURS)
def test_reports_meet_their_standard(variant, tmp_path):
    Image.new("RGBA", (90, 60), "#0a85").save(tmp_path / "map.png")
    (tmp_path / "logo.svg").write_text(SVG)
    own = {
        "trial": {"logo": "../logo.svg"},
        "prediction": {"logo": "../map.png", "notes": NOTES.replace("map.png", "../map.png")},
        "nightly": {"blocks": [{"after": "summary", "markdown": "# Ours", "image": "../logo.svg", "caption": "Dot"}]},
        "groups": {},
    }
    paths = [tmp_path / f"{purpose}.pdf" for purpose in own]
    for path, (purpose, report) in zip(paths, own.items(), strict=True):
        path.write_bytes(start_pdf(material_of(purpose, tmp_path / purpose, pdf=variant, **report))())
    assert broken_rules(paths, FLAVOURS[variant]) == []


def test_a_plain_pdf_meets_neither(tmp_path):
    (path := tmp_path / "plain.pdf").write_bytes(start_pdf(material_of("groups", tmp_path))())
    assert all(broken_rules([path], flavour) for flavour in FLAVOURS.values())
