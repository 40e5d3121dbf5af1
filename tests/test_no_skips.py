import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT


@pytest.mark.parametrize(
    "source",
    [
        "def test_it(): pytest.skip('absent')",
        "pytest.importorskip('an_absent_module')",
        "@pytest.mark.xfail\ndef test_it(): assert False",
    ],
)
def test_a_skip_fails_the_run(source, tmp_path):
    shutil.copy(ROOT / "tests/conftest.py", tmp_path)
    (tmp_path / "test_it.py").write_text(f"import pytest\n{source}\n")
    done = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode != 0
    assert "No test may skip" in done.stdout
