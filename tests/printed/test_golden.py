import difflib

import pytest

from tests.printed.golden import FOLDER, stable_text
from tests.printed.reports import CASES


@pytest.mark.parametrize("name", CASES)
def test_the_report_reads_as_it_did(name, outputs_of):
    expected, printed = (FOLDER / f"{name}.txt").read_text("utf-8"), stable_text(outputs_of(name))
    changes = difflib.unified_diff(expected.splitlines(), printed.splitlines(), "expected", "printed", n=0, lineterm="")
    if printed != expected:
        pytest.fail("\n".join(["If this change is meant, run `make golden`.", *changes]), pytrace=False)
