"""The text that each report is expected to print. `make golden` rewrites it: read the diff before committing."""

import re
import tempfile
from pathlib import Path

from tests.printed.page import as_text, parse
from tests.printed.reports import CASES, publish
from tests.support import load

FOLDER = Path(__file__).with_name("expected")


def stable_text(outputs: Path) -> str:
    """Every page in an output folder, without what differs between machines and releases."""
    pages = sorted(outputs.glob("report.html")) + sorted(outputs.glob("groups/*/report.html"))
    text = "\n".join(as_text(parse(page)) for page in pages)
    text = text.replace(f"regreport {load(outputs / 'manifest.json')['version']}", "regreport VERSION")
    return re.sub(r"\b(?=\d*[a-f])[0-9a-f]{10,64}\b|\b\d{10}\b", lambda digest: "#" * len(digest[0]), text)


if __name__ == "__main__":
    for name in CASES:
        with tempfile.TemporaryDirectory() as folder:
            (FOLDER / f"{name}.txt").write_text(stable_text(publish(name, Path(folder))), "utf-8", newline="\n")
